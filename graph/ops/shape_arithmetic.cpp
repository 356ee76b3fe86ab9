#include "graph/ops/shape_arithmetic.hpp"

#include <algorithm>
#include <utility>

namespace halcast::ops {
namespace {

// Applies `function` to the matching elements of `arity` inputs, of which the last two are int64.
template <typename Function>
Answer map_elements(const Site& site, size_t arity, const Function& function) {
  if (site.node.inputs.size() != arity || site.input(arity - 2).dtype != DType::Int64 ||
      site.input(arity - 1).dtype != DType::Int64) {
    return std::nullopt;
  }
  size_t count = 0;
  for (size_t at = 0; at < arity; ++at) {
    const Answer& elements = site.input(at).elements;
    if (!elements || elements->empty()) return std::nullopt;
    count = std::max(count, elements->size());
  }
  Exprs results;
  for (size_t index = 0; index < count; ++index) {
    Exprs operands;
    for (size_t at = 0; at < arity; ++at) {
      const Exprs& elements = *site.input(at).elements;
      operands.push_back(elements[index % elements.size()]);
    }
    const std::optional<Expr> result = function(operands);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

// Whether a >= b + margin is sure. Neither may be so far from 0 that the difference wraps.
bool is_above(Symbols& symbols, Expr a, Expr b, int64_t margin) {
  const auto is_modest = [&](Expr x) {
    return x.is_constant() ? std::in_range<int32_t>(x.offset) : symbols.is_nonnegative(x);
  };
  return is_modest(a) && is_modest(b) &&
         symbols.is_nonnegative(symbols.subtract(symbols.subtract(a, b), {margin}));
}

Answer equal_elements(const Site& site) {
  return map_elements(site, 2, [&](const Exprs& x) -> std::optional<Expr> {
    if (x[0] == x[1]) return Expr{1};
    if (is_above(site.symbols, x[0], x[1], 1) || is_above(site.symbols, x[1], x[0], 1)) {
      return Expr{0};
    }
    return std::nullopt;
  });
}

}  // namespace

Answer cast_elements(const Site& site) {
  Answer elements = site.input(0).elements;
  const DType to = site.dtype("to");
  if (!elements || to == DType::Bool) return std::nullopt;
  if (to == DType::Int32 && site.input(0).dtype == DType::Int64) {
    for (Expr& element : *elements) {
      if (element.is_constant() && std::in_range<int32_t>(element.offset)) continue;
      element = site.symbols.derived(symbolic::Relation::Narrowed, {element}, false);
    }
  }
  return elements;
}

Answer arithmetic_elements_of(Op op, const Site& site) {
  Symbols& symbols = site.symbols;
  return map_elements(site, 2, [&](const Exprs& x) -> std::optional<Expr> {
    if (op == Op::Add) return symbols.add(x[0], x[1]);
    if (op == Op::Sub) return symbols.subtract(x[0], x[1]);
    if (op == Op::Mul) return symbols.multiply(x[0], x[1]);
    // N / N is not 1, but an error where N is 0.
    if (!x[1].is_constant() || x[1].is(0)) return std::nullopt;
    return symbols.divide(x[0], x[1]);
  });
}

Answer comparison_elements_of(Op op, const Site& site) {
  if (op == Op::Equal) return equal_elements(site);
  const size_t greater = op == Op::Greater || op == Op::GreaterOrEqual ? 0 : 1;
  const int64_t margin = op == Op::Greater || op == Op::Less ? 1 : 0;
  return map_elements(site, 2, [&](const Exprs& x) -> std::optional<Expr> {
    if (is_above(site.symbols, x[greater], x[1 - greater], margin)) return Expr{1};
    if (is_above(site.symbols, x[1 - greater], x[greater], 1 - margin)) return Expr{0};
    return std::nullopt;
  });
}

Answer where_elements(const Site& site) {
  if (site.input(0).dtype != DType::Bool) return std::nullopt;
  return map_elements(site, 3, [](const Exprs& x) { return x[0].is(0) ? x[2] : x[1]; });
}

}  // namespace halcast::ops
