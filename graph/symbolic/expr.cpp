#include "graph/symbolic/expr.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/fail.hpp"

namespace halcast::symbolic {
namespace {

// A symbol with more operands is not taken apart again, which keeps each step's cost constant.
constexpr size_t kMaxParts = 8;
// A multiple of an extent is taken not to overflow if its coefficients are below this.
constexpr int64_t kSafeCoefficient = int64_t{1} << 24;

int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

int64_t wrapping_multiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

Expr affine(int64_t offset, int64_t scale, int32_t symbol) {
  return {offset, scale, scale == 0 ? 0 : symbol};
}

Expr scaled(Expr expr, int64_t factor) {
  return affine(wrapping_multiply(expr.offset, factor), wrapping_multiply(expr.scale, factor),
                expr.symbol);
}

}  // namespace

Exprs to_exprs(std::span<const int64_t> values) {
  Exprs exprs;
  for (const int64_t value : values) exprs.push_back({value});
  return exprs;
}

std::optional<Dims> to_constants(std::span<const Expr> exprs) {
  Dims values;
  for (const Expr& expr : exprs) {
    if (!expr.is_constant()) return std::nullopt;
    values.push_back(expr.offset);
  }
  return values;
}

Expr Symbols::add_symbol(Symbol symbol) {
  symbols_.push_back(std::move(symbol));
  return {0, 1, static_cast<int32_t>(symbols_.size() - 1)};
}

Expr Symbols::unknown_extent() { return add_symbol({Relation::Free, {}, true}); }

Expr Symbols::named_extent(const std::string& name) {
  const auto [entry, is_new] = named_.try_emplace(name);
  if (is_new) entry->second = unknown_extent();
  return entry->second;
}

Expr Symbols::derived(Relation relation, std::vector<Expr> operands, bool is_extent) {
  const auto [entry, is_new] = derived_.try_emplace({relation, operands});
  if (is_new) entry->second = add_symbol({relation, std::move(operands), is_extent});
  return entry->second;
}

std::vector<Expr> Symbols::operands_of(Expr expr, Relation relation) const {
  if (expr.offset != 0 || expr.scale != 1) return {};
  const Symbol& symbol = symbols_[expr.symbol];
  if (symbol.relation != relation || symbol.operands.size() > kMaxParts) return {};
  return symbol.operands;
}

std::vector<Expr> Symbols::parts(Expr expr, Relation relation) const {
  std::vector<Expr> operands = operands_of(expr, relation);
  if (operands.empty()) operands.push_back(expr);
  return operands;
}

std::pair<int64_t, std::vector<Expr>> Symbols::factorize(Expr expr) const {
  if (expr.is_constant()) return {expr.offset, {}};
  if (expr.offset != 0) return {1, {expr}};
  return {expr.scale, parts({0, 1, expr.symbol}, Relation::Product)};
}

Expr Symbols::product_of(int64_t scale, std::vector<Expr> factors) {
  if (factors.empty()) return {scale};
  if (factors.size() == 1) return scaled(factors[0], scale);
  const bool is_extent = std::ranges::all_of(factors, [&](Expr f) { return is_nonnegative(f); });
  return scaled(derived(Relation::Product, std::move(factors), is_extent), scale);
}

Expr Symbols::add(Expr a, Expr b) {
  if (a.is_constant()) std::swap(a, b);
  if (b.is_constant() || a.symbol == b.symbol) {
    return affine(wrapping_add(a.offset, b.offset), wrapping_add(a.scale, b.scale), a.symbol);
  }
  return derived(Relation::Sum, {std::min(a, b), std::max(a, b)},
                 is_nonnegative(a) && is_nonnegative(b));
}

Expr Symbols::multiply(Expr a, Expr b) {
  if (a.is_constant()) return scaled(b, a.offset);
  if (b.is_constant()) return scaled(a, b.offset);
  const auto [a_scale, a_factors] = factorize(a);
  const auto [b_scale, b_factors] = factorize(b);
  std::vector<Expr> factors;
  std::ranges::merge(a_factors, b_factors, std::back_inserter(factors));
  return product_of(wrapping_multiply(a_scale, b_scale), std::move(factors));
}

Expr Symbols::product(std::span<const Expr> factors) {
  Expr result{1};
  for (const Expr& factor : factors) result = multiply(result, factor);
  return result;
}

Expr Symbols::divide(Expr a, Expr b) {
  const bool are_extents = is_nonnegative(a) && is_nonnegative(b);
  if (are_extents && !b.is(0)) {
    if (a.is_constant() && b.is_constant()) return {a.offset / b.offset};
    const auto [a_scale, a_factors] = factorize(a);
    const auto [b_scale, b_factors] = factorize(b);
    if (a_scale % b_scale == 0 && std::ranges::includes(a_factors, b_factors)) {
      std::vector<Expr> rest;
      std::ranges::set_difference(a_factors, b_factors, std::back_inserter(rest));
      return product_of(a_scale / b_scale, std::move(rest));
    }
  }
  return derived(Relation::Quotient, {a, b}, are_extents);
}

bool Symbols::is_capped(Expr expr, Expr extent) const {
  const std::vector<Expr> slice = operands_of(expr, Relation::Sliced);
  return !slice.empty() && slice[0].is_constant() && slice[0].offset > 0 && slice[1].is(0) &&
         slice[2] == extent && slice[3].is(1) && is_nonnegative(extent);
}

Expr Symbols::broadcast(Expr a, Expr b) {
  if (a == b || b.is(1) || is_capped(b, a)) return a;
  if (a.is(1) || is_capped(a, b)) return b;
  if (a.is_constant() && b.is_constant()) {
    fail(ErrorKind::Shape, "extents ", a.offset, " and ", b.offset, " do not broadcast");
  }
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  std::vector<Expr> all;
  std::ranges::set_union(parts(a, Relation::Broadcast), parts(b, Relation::Broadcast),
                         std::back_inserter(all));
  return derived(Relation::Broadcast, std::move(all), true);
}

bool Symbols::is_nonnegative(Expr expr) const {
  if (expr.is_constant()) return expr.offset >= 0;
  return symbols_[expr.symbol].is_nonnegative && std::min(expr.offset, expr.scale) >= 0 &&
         std::max(expr.offset, expr.scale) < kSafeCoefficient;
}

bool Symbols::covers(Expr extent, Expr other) const {
  return other.is(1) || std::ranges::includes(parts(extent, Relation::Broadcast),
                                              parts(other, Relation::Broadcast));
}

bool Symbols::vanishes_with(Expr extent, Expr other) const {
  if (extent == other) return true;
  if (other.is_constant() || !is_nonnegative(other)) return false;
  std::vector<Expr> roots;
  for (const Expr& factor : factorize(extent).second) {
    roots.push_back(factor);
    const std::vector<Expr> quotient = operands_of(factor, Relation::Quotient);
    if (!quotient.empty()) std::ranges::copy(factorize(quotient[0]).second, back_inserter(roots));
  }
  return std::ranges::all_of(factorize(other).second,
                             [&](Expr factor) { return std::ranges::count(roots, factor) > 0; });
}

Expr Symbols::as_asked(Expr extent, Expr count) {
  const auto [scale, factors] = factorize(extent);
  Expr result{scale};
  for (const Expr& factor : factors) {
    const std::vector<Expr> copied = operands_of(factor, Relation::Copied);
    const bool is_asked = !copied.empty() && vanishes_with(count, copied[0]);
    result = multiply(result, is_asked ? copied[0] : factor);
  }
  return result;
}

Expr Symbols::unless_empty(Expr extent, Expr count) {
  const std::vector<Expr> quotient = operands_of(extent, Relation::Quotient);
  if (quotient.empty()) return as_asked(extent, count);
  return divide(quotient[0], as_asked(quotient[1], count));
}

}  // namespace halcast::symbolic
