// Follows extents through the arithmetic that exporters do on shapes.
#include <algorithm>
#include <utility>

#include "graph/symbolic/rules.hpp"
#include "runtime/shape.hpp"

namespace halcast::symbolic {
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

}  // namespace

Answer same_elements(const Site& site) { return site.input(0).elements; }

Answer shape_elements(const Site& site) {
  const int64_t rank = std::ssize(site.shape());
  const Stretch axes = clamp_slice(rank, site.integer("start", 0), site.integer("end", rank), 1);
  return Exprs(std::span(site.shape()).subspan(axes.start, axes.count));
}

Answer size_elements(const Site& site) { return Exprs{site.symbols.product(site.shape())}; }

Answer cast_elements(const Site& site) {
  Answer elements = site.input(0).elements;
  const std::optional<DType> to = dtype_from_onnx(site.node.get<int64_t>("to"));
  if (!elements || to == DType::Bool) return std::nullopt;
  if (to == DType::Int32 && site.input(0).dtype == DType::Int64) {
    for (Expr& element : *elements) {
      if (element.is_constant() && std::in_range<int32_t>(element.offset)) continue;
      element = site.symbols.derived(Relation::Narrowed, {element}, false);
    }
  }
  return elements;
}

Answer gather_elements(const Site& site) {
  const Answer& data = site.input(0).elements;
  const std::optional<Dims> indices = site.constant_list({}, 0, 1);
  if (!data || !indices) return std::nullopt;
  Exprs picked;
  for (const int64_t index : *indices)
    picked.push_back((*data)[normalize_axis(index, data->size())]);
  return picked;
}

Answer slice_elements(const Site& site) {
  const Answer& data = site.input(0).elements;
  const auto slices = slices_of(site);
  if (!data || !slices) return std::nullopt;
  const auto stretch = stretch_of(slices->front(), site.shape().front());
  if (!stretch) return std::nullopt;
  Exprs picked;
  for (int64_t at = 0; at < stretch->count; ++at) {
    picked.push_back((*data)[stretch->start + at * stretch->step]);
  }
  return picked;
}

Answer concat_elements(const Site& site) {
  Exprs joined;
  for (size_t at = 0; at < site.node.inputs.size(); ++at) {
    const Facts& part = site.input(at);
    if (!part.elements || part.dtype != site.input(0).dtype) return std::nullopt;
    joined.append(*part.elements);
  }
  return joined;
}

Answer arithmetic_elements(const Site& site) {
  Symbols& symbols = site.symbols;
  return map_elements(site, 2, [&](const Exprs& x) -> std::optional<Expr> {
    if (site.node.is("Add")) return symbols.add(x[0], x[1]);
    if (site.node.is("Sub")) return symbols.subtract(x[0], x[1]);
    if (site.node.is("Mul")) return symbols.multiply(x[0], x[1]);
    // N / N is not 1, but an error where N is 0.
    if (!x[1].is_constant() || x[1].is(0)) return std::nullopt;
    return symbols.divide(x[0], x[1]);
  });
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

Answer order_elements(const Site& site) {
  const size_t greater = site.node.op_type.starts_with("Greater") ? 0 : 1;
  const int64_t margin = site.node.op_type.ends_with("OrEqual") ? 0 : 1;
  return map_elements(site, 2, [&](const Exprs& x) -> std::optional<Expr> {
    if (is_above(site.symbols, x[greater], x[1 - greater], margin)) return Expr{1};
    if (is_above(site.symbols, x[1 - greater], x[greater], 1 - margin)) return Expr{0};
    return std::nullopt;
  });
}

Answer product_elements(const Site& site) {
  const Facts& input = site.input(0);
  if (input.dtype != DType::Int64 || !input.elements) return std::nullopt;
  return Exprs{site.symbols.product(*input.elements)};
}

Answer where_elements(const Site& site) {
  if (site.input(0).dtype != DType::Bool) return std::nullopt;
  return map_elements(site, 3, [](const Exprs& x) { return x[0].is(0) ? x[2] : x[1]; });
}

}  // namespace halcast::symbolic
