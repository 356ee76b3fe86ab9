#include <algorithm>
#include <optional>
#include <span>

#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"

namespace halcast::passes {
namespace {

using symbolic::Expr;
using symbolic::Exprs;

// Views in a row have been merged, so a Range is never further away than this.
constexpr int kMaxViews = 4;

bool is_scalar(const Rewriter& rewriter, ValueId id, int64_t value) {
  return rewriter.facts(id).elements == Exprs{{value}};
}

// The axis along which a value counts 0, 1, 2, ..., whatever its other indices are.
std::optional<size_t> counted_axis(Rewriter& rewriter, ValueId id, int views = kMaxViews) {
  const Node* node = rewriter.producer(id);
  if (node == nullptr || !rewriter.facts(id).shape) return std::nullopt;
  if (matches(*node, "Range", 3)) {
    const bool counts =
        is_scalar(rewriter, node->inputs[0], 0) && is_scalar(rewriter, node->inputs[2], 1);
    return counts ? std::optional<size_t>(0) : std::nullopt;
  }
  const bool expands = matches(*node, "Expand", 2);
  if (views == 0 || (!expands && !is_sure_reshape(rewriter, *node))) return std::nullopt;
  const std::optional<size_t> inner = counted_axis(rewriter, node->inputs[0], views - 1);
  if (!inner) return std::nullopt;

  const std::span<const Expr> from = *rewriter.facts(node->inputs[0]).shape;
  const std::span<const Expr> to = *rewriter.facts(id).shape;
  symbolic::Symbols& symbols = rewriter.symbols();
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const bool is_aligned =
        expands ? to.size() - axis == from.size() - *inner
                : symbols.product(to.first(axis)) == symbols.product(from.first(*inner));
    if (is_aligned && to[axis] == from[*inner]) return axis;
  }
  return std::nullopt;
}

// Whether `coordinates`, over a grid of `shape`, visit each place within `extents` once, in order.
bool visits_in_order(Rewriter& rewriter, std::span<const ValueId> coordinates, Exprs shape,
                     std::span<const Expr> extents) {
  if (coordinates.size() > extents.size()) return false;
  size_t next = 0;
  for (size_t at = 0; at < coordinates.size(); ++at) {
    const std::optional<size_t> axis = counted_axis(rewriter, coordinates[at]);
    if (!axis || *axis < next || *axis >= shape.size() || shape[*axis] != extents[at]) return false;
    shape[*axis] = {1};
    next = *axis + 1;
  }
  return std::ranges::all_of(shape, [](Expr extent) { return extent.is(1); });
}

bool gathers_in_order(Rewriter& rewriter, const Node& node) {
  const auto& data = rewriter.facts(node.inputs[0]).shape;
  const auto& indices = rewriter.facts(node.inputs[1]).shape;
  if (!data || !indices || indices->empty()) return false;
  if (node.is("Gather")) {
    const size_t axis = rewriter.site(node).axis(0, data->size());
    return visits_in_order(rewriter, {&node.inputs[1], 1}, *indices,
                           std::span(*data).subspan(axis));
  }
  const Node* stack = rewriter.producer(node.inputs[1]);
  if (stack == nullptr || !stack->is("Concat") || node.get_or<int64_t>("batch_dims", 0) != 0) {
    return false;
  }
  const size_t last = indices->size() - 1;
  const auto is_one_coordinate = [&](ValueId part) {
    return rewriter.facts(part).shape->back().is(1);
  };
  return rewriter.site(*stack).axis(0, indices->size()) == last &&
         visits_in_order(rewriter, stack->inputs, Exprs(std::span(*indices).first(last)), *data) &&
         std::ranges::all_of(stack->inputs, is_one_coordinate);
}

}  // namespace

// Gather(x, Range(N)) over an axis of extent N, or GatherND by a grid of such -> a view of x.
bool drop_ordered_gather(Rewriter& rewriter, Node& node) {
  if (!matches(node, "Gather", 2) && !matches(node, "GatherND", 2)) return false;
  const auto& shape = rewriter.facts(node.outputs[0]).shape;
  return shape && gathers_in_order(rewriter, node) &&
         become_reshape(rewriter, node, node.inputs[0], *shape);
}

}  // namespace halcast::passes
