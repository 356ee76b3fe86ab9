#include "graph/symbolic/facts.hpp"

#include <algorithm>
#include <utility>

namespace halcast::symbolic {

std::optional<size_t> tracked_count(const Facts& facts) {
  if (facts.dtype != DType::Int64 && facts.dtype != DType::Int32 && facts.dtype != DType::Bool) {
    return std::nullopt;
  }
  if (!facts.shape || facts.shape->size() > 1) return std::nullopt;
  const Expr count = facts.shape->empty() ? Expr{1} : facts.shape->front();
  if (!count.is_constant() || count.offset > int64_t{kMaxTrackedElements}) return std::nullopt;
  return count.offset;
}

Facts facts_of(const Tensor& constant) {
  Facts facts{constant.dtype(), to_exprs(constant.shape())};
  const auto count = tracked_count(facts);
  if (!count) return facts;
  Exprs& elements = facts.elements.emplace();
  for (size_t at = 0; at < *count; ++at) {
    switch (constant.dtype()) {
      case DType::Int64: elements.push_back({constant.elements<int64_t>()[at]}); break;
      case DType::Int32: elements.push_back({constant.elements<int32_t>()[at]}); break;
      default: elements.push_back({constant.elements<uint8_t>()[at] != 0 ? 1 : 0});
    }
  }
  return facts;
}

Exprs broadcast(Symbols& symbols, Exprs a, Exprs b) {
  if (a.size() < b.size()) std::swap(a, b);
  Expr* const aligned = a.end() - b.size();
  for (size_t at = 0; at < b.size(); ++at) aligned[at] = symbols.broadcast(aligned[at], b[at]);
  return a;
}

bool covers(Symbols& symbols, std::span<const Exprs* const> shapes, const Exprs& other) {
  for (size_t back = 1; back <= other.size(); ++back) {
    const auto has_axis = [&](const Exprs* shape) {
      return back <= shape->size() && symbols.covers(*(shape->end() - back), *(other.end() - back));
    };
    if (std::ranges::none_of(shapes, has_axis)) return false;
  }
  return true;
}

}  // namespace halcast::symbolic
