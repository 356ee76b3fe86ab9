// Constants that were too large to fold at load, and too costly to compute in each run.
#pragma once

#include <cstddef>
#include <unordered_map>

#include "graph/ops/call.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace halcast {

// Safe for any number of threads.
class KeptConstants {
 public:
  // Keeps up to `room` bytes in all.
  explicit KeptConstants(size_t room) : room_(room) {}

  // `array` is the value `id`, lowered from constants. This returns an array that reads its
  // elements from memory, which is filled once. It returns `array` itself if there is no room, or
  // if it is as quick to compute just the elements that a run reads.
  Array settle(ValueId id, const Array& array, const Evaluator& evaluate);

 private:
  ForkSafeMutex mutex_;
  size_t room_;  // What is left.
  std::unordered_map<ValueId, Tensor> tensors_;
};

}  // namespace halcast
