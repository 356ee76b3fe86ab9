#include "graph/steps/plan_cache.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <mutex>
#include <string_view>
#include <utility>

namespace halcast {

size_t PlanCache::Hash::operator()(Ints key) const {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(key.data()), key.size_bytes()});
}

// Not memcmp, whose wide loads stall on a key that was just stored word by word.
bool PlanCache::Equal::operator()(Ints a, Ints b) const {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return x == y; });
}

SharedPlan PlanCache::find(Ints key) {
  const std::lock_guard lock(mutex_);
  if (entries_.empty() || !Equal()(entries_.front().key, key)) [[unlikely]] {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
  }
  return entries_.front().plan;
}

SharedPlan PlanCache::insert(Ints key, BoundPlan plan) {
  // Entries leave through this list, so that they are destroyed after the lock is released.
  std::list<Entry> outside;
  outside.push_back({{key.begin(), key.end()}, std::make_shared<BoundPlan>(std::move(plan))});

  const std::lock_guard lock(mutex_);
  const auto [place, added] = index_.try_emplace(outside.front().key, outside.begin());
  if (!added) return place->second->plan;
  entries_.splice(entries_.begin(), outside);
  weight_ += entries_.front().weight();
  while (entries_.size() > kMaxPlans || (weight_ > kMaxWeight && entries_.size() > 1)) {
    index_.erase(entries_.back().key);
    weight_ -= entries_.back().weight();
    outside.splice(outside.end(), entries_, std::prev(entries_.end()));
  }
  return entries_.front().plan;
}

}  // namespace halcast
