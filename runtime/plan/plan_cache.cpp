#include "runtime/plan/plan_cache.hpp"

#include <algorithm>
#include <utility>

namespace halcast {
namespace {

// A plan for other extents may be somewhat slower than one for the call's own. So a shape gets its
// own once it has done this many times the work that planning takes: at once if a run takes
// milliseconds, or else after that long at one shape. Planning with cold caches is ten times
// slower.
constexpr double kPlanningsOfCredit = 512;

// Not memcmp, whose wide loads stall on words that were just stored one by one.
bool equal(Ints a, Ints b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return x == y; });
}

// Passes `visit` every Size of a nest.
void for_each_size(Nest& nest, const auto& visit) {
  const auto all = [&](auto&&... sizes) { (visit(sizes), ...); };
  all(nest.tiles, nest.tile_work, nest.scratch_bytes);
  for (auto& [trips, block, last_block] : nest.loops) all(trips, last_block);
  for (KernelCall& call : nest.calls) all(call.rows.unit, call.columns.unit);
  for (auto& [base, offset, rows, columns] : nest.operands) all(offset, rows, columns);
  for (auto& [extent, strides] : nest.repeats) {
    visit(extent.unit);
    std::ranges::for_each(strides, visit);
  }
  for (auto& [operand, advances, jumps] : nest.cursors) {
    std::ranges::for_each(advances, visit);
    std::ranges::for_each(jumps, visit);
  }
}

}  // namespace

CachedPlan::CachedPlan(const PlanKey& call, Tape&& tape, const Builder& builder,
                       std::span<const PlanOutput> targets, const PlanOptions& options,
                       SizeList extras)
    : plan(make_plan(builder, targets, options)),
      extras(extras.begin(), extras.end()),
      key_(Ints(call.key)),
      made_for_(Ints(call.numbers)),
      bound_to_(made_for_) {
  for (const auto& [array, strides] : targets) {
    outputs.push_back({array.dtype, array.shape, array.size() * size_of(array.dtype)});
  }
  SmallVector<Size*, 64> varying;
  const auto note = [&](Size& size) {
    if (size.varies()) varying.push_back(&size);
  };
  note(plan.workspace_bytes);
  std::ranges::for_each(plan.literals, note);
  std::ranges::for_each(this->extras, note);
  for (Nest& nest : plan.nests) {
    for_each_size(nest, note);
    calls_ += nest.calls.size();
  }
  for (Output& output : outputs) {
    note(output.bytes);
    std::ranges::for_each(output.shape, note);
  }
  binding_ = std::move(tape).finish(varying);
  add_up();
}

void CachedPlan::add_up() {
  work = 0;
  for (const Nest& nest : plan.nests)
    work += static_cast<double>(nest.tiles.now()) * static_cast<double>(nest.tile_work.now());
  bytes = static_cast<double>(plan.workspace_bytes.now());
  for (const Output& output : outputs) bytes += static_cast<double>(output.bytes.now());
}

bool CachedPlan::bind(Ints numbers) {
  if (leases_.load(std::memory_order_acquire) != 0 || !binding_.bind(numbers)) return false;
  std::ranges::copy(numbers, bound_to_.begin());
  add_up();
  is_exact_ = equal(numbers, made_for_);
  credit_ = kPlanningsOfCredit * cost::kPlanningACall * static_cast<double>(calls_ + 1);
  return true;
}

bool CachedPlan::charge() {
  if (is_exact_) return true;
  credit_ -= work + static_cast<double>(calls_ + 1) * cost::kCall;
  return credit_ > 0;
}

PlanLease PlanCache::lease(Plans::iterator plan) {
  if (plan != plans_.begin()) std::rotate(plans_.begin(), plan, plan + 1);
  plans_.front()->leases_.fetch_add(1, std::memory_order_relaxed);
  return PlanLease(plans_.front().get());
}

PlanLease PlanCache::find(const PlanKey& call) {
  if (!plans_.empty()) {
    const CachedPlan& latest = *plans_.front();
    if (latest.is_exact_ && equal(latest.bound_to_, call.numbers) && equal(latest.key_, call.key))
      return lease(plans_.begin());
  }
  return search(call);
}

PlanLease PlanCache::search(const PlanKey& call) {
  const auto with_key = [&](auto test) {
    return std::ranges::find_if(
        plans_, [&](const auto& plan) { return equal(plan->key_, call.key) && test(*plan); });
  };
  // First a plan that was made for these numbers or is bound to them, then any whose guards they
  // pass.
  bool is_spent = false;  // One is bound to them and has no credit left, so they are due their own.
  auto found = with_key([&](CachedPlan& plan) {
    if (!equal(plan.bound_to_, call.numbers))
      return equal(plan.made_for_, call.numbers) && plan.bind(call.numbers);
    const bool serves = plan.charge();
    is_spent |= !serves;
    return serves;
  });
  if (found != plans_.end()) return lease(found);
  if (is_spent) return nullptr;
  found = with_key([&](CachedPlan& plan) { return plan.bind(call.numbers); });
  return found != plans_.end() && (*found)->charge() ? lease(found) : nullptr;
}

PlanLease PlanCache::insert(std::unique_ptr<CachedPlan> plan) {
  calls_ += plan->calls_;
  plans_.push_back(std::move(plan));
  PlanLease added = lease(plans_.end() - 1);
  for (size_t at = plans_.size(); at-- > 0 && (plans_.size() > max_plans_ || calls_ > kMaxCalls);) {
    if (plans_[at]->leases_.load(std::memory_order_acquire) != 0) continue;
    calls_ -= plans_[at]->calls_;
    plans_.erase(plans_.begin() + static_cast<ptrdiff_t>(at));
  }
  return added;
}

}  // namespace halcast
