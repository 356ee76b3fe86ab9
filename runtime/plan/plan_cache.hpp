// Plans that outlive their extents.
//
// A call is a *key*, which a plan needs exactly (dtypes, ranks), and *numbers* (extents, strides,
// values that decide a shape). A plan is made with the numbers as Sizes, and then serves each call
// whose numbers pass its guards. Those calls are one *kind* of shape.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/plan/plan.hpp"
#include "runtime/sizes/tape.hpp"

namespace halcast {

// Calls with the same key have equally many numbers.
struct PlanKey {
  SmallVector<int64_t, 24> key;
  SmallVector<int64_t, 48> numbers;

  // Adds all that a plan assumes of an array. `tag` is for the caller's own use.
  void add(DType dtype, Ints shape, Ints strides, uint8_t tag = 0) {
    key.push_back(static_cast<int64_t>(shape.size() << 32 | strides.size() << 16 | tag << 8 |
                                       static_cast<size_t>(dtype)));
    for (const int64_t extent : shape) numbers.push_back(extent);
    for (const int64_t stride : strides) numbers.push_back(stride);
  }
};

class CachedPlan {
 public:
  struct Output {
    DType dtype;
    Sizes shape;
    Size bytes;
  };

  // `tape` has given the Builder's inputs their Sizes, from `call.numbers` in order. `extras` are
  // any others that the caller wants to know for each call.
  CachedPlan(const PlanKey& call, Tape&& tape, const Builder& builder,
             std::span<const PlanOutput> targets, const PlanOptions& options, SizeList extras = {});

  Plan plan;
  SmallVector<Output, 2> outputs;
  std::vector<Size> extras;
  double work = 0;
  double bytes = 0;  // Of the outputs and the workspace.

 private:
  friend class PlanCache;
  friend struct EndLease;

  bool bind(Ints numbers);
  void add_up();
  // Counts a run, and says whether this plan is still good enough for it.
  bool charge();

  Dims key_;
  Dims made_for_;
  Dims bound_to_;
  Binding binding_;
  size_t calls_ = 0;
  double credit_ = 0;  // The work that it may yet do at the numbers that it is bound to.
  bool is_exact_ = true;
  std::atomic<int32_t> leases_ = 0;
};

struct EndLease {
  void operator()(CachedPlan* plan) const { plan->leases_.fetch_sub(1, std::memory_order_release); }
};

// A plan that stays in its cache, bound to one call's numbers, for as long as this lives.
using PlanLease = std::unique_ptr<CachedPlan, EndLease>;

// The plans that were used most lately. Leases may end on any thread at any time, but the two
// functions here need a lock if threads share the cache.
class PlanCache {
 public:
  static constexpr size_t kMaxCalls = size_t{1} << 17;  // About 64 MiB of plans.

  explicit PlanCache(size_t max_plans) : max_plans_(max_plans) {}

  // Null if the call needs a new plan. Allocates nothing.
  PlanLease find(const PlanKey& call);
  PlanLease insert(std::unique_ptr<CachedPlan> plan);

 private:
  using Plans = std::vector<std::unique_ptr<CachedPlan>>;

  PlanLease search(const PlanKey& call);
  PlanLease lease(Plans::iterator plan);

  Plans plans_;  // The latest used comes first.
  size_t max_plans_;
  size_t calls_ = 0;
};

}  // namespace halcast
