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
  explicit KeptConstants(size_t most_bytes) : most_bytes_(most_bytes) {}

  // `array`, which is the value `id` as lowered from constants, in the form for a run to read: from
  // memory that is computed once, unless computing just the elements that are read is as quick.
  Array settle(ValueId id, const Array& array, const Evaluator& evaluate);

 private:
  size_t most_bytes_;  // Of one.
  ForkSafeMutex mutex_;
  std::unordered_map<ValueId, Tensor> tensors_;
};

}  // namespace halcast
