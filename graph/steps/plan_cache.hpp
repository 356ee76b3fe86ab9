// The plans that were used most lately, by the layouts of their inputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>
#include <vector>

#include "graph/steps/bound_plan.hpp"
#include "halcast/small_vector.hpp"
#include "halcast/tensor.hpp"
#include "runtime/fork_safe_mutex.hpp"
#include "runtime/shape.hpp"

namespace halcast {

using PlanKey = SmallVector<int64_t, 128>;
using SharedPlan = std::shared_ptr<const BoundPlan>;

// Adds all that a plan assumes of an input: a first word that is not negative, and more after it.
inline void append_layout(PlanKey& key, const TensorView& view) {
  key.push_back(static_cast<int64_t>(view.shape.size() << 32 | view.strides.size() << 8 |
                                     static_cast<size_t>(view.dtype)));
  for (const int64_t extent : view.shape) key.push_back(extent);
  for (const int64_t stride : view.strides) key.push_back(stride);
}

// Safe for any number of threads. An evicted plan lives on until its runs end.
class PlanCache {
 public:
  static constexpr size_t kMaxPlans = 1024;
  static constexpr size_t kMaxWeight = size_t{64} << 20;

  // Null if there is none. Allocates nothing.
  SharedPlan find(Ints key);
  // Returns the plan that the key now has, which is another thread's if that came first.
  SharedPlan insert(Ints key, BoundPlan plan);

 private:
  struct Entry {
    std::vector<int64_t> key;
    SharedPlan plan;

    size_t weight() const { return plan->weight + key.size() * sizeof(int64_t); }
  };
  struct Hash {
    size_t operator()(Ints key) const;
  };
  struct Equal {
    bool operator()(Ints a, Ints b) const;
  };

  ForkSafeMutex mutex_;
  std::list<Entry> entries_;  // The latest used comes first.
  std::unordered_map<Ints, std::list<Entry>::iterator, Hash, Equal> index_;
  size_t weight_ = 0;
};

}  // namespace halcast
