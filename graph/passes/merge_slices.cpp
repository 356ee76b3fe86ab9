#include <algorithm>
#include <optional>
#include <vector>

#include "graph/ir/constants.hpp"
#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

using ops::AxisSlice;
using symbolic::Expr;

std::optional<std::vector<AxisSlice>> constant_slices(Rewriter& rewriter, const Node& node) {
  if (!node.is("Slice") || !rewriter.facts(node.input(0)).shape) return std::nullopt;
  const auto slices = ops::slices_of(rewriter.site(node));
  const auto is_constant = [](const AxisSlice& slice) {
    return slice.start.is_constant() && slice.end.is_constant();
  };
  return slices && std::ranges::all_of(*slices, is_constant) ? slices : std::nullopt;
}

// The one slice that takes of an axis what `second` takes of `first`.
std::optional<AxisSlice> compose(const AxisSlice& first, const AxisSlice& second, Expr extent) {
  if (const auto a = ops::stretch_of(first, extent)) {
    const ops::Stretch b = *ops::stretch_of(second, {a->count});
    if (b.count == 0) return AxisSlice{first.axis, {0}, {0}, 1};
    const int64_t start = a->start + b.start * a->step;
    const int64_t step = b.count == 1 ? 1 : a->step * b.step;
    const int64_t end = start + (b.count - 1) * step + (step < 0 ? -1 : 1);
    return AxisSlice{first.axis, {start}, {end < 0 ? -extent.offset - 1 : end}, step};
  }
  // Bounds that count from the end of an unknown extent are clamped in ways that do not compose.
  if (first.step != 1 || second.step < 0 ||
      std::min({first.start, first.end, second.start, second.end}).offset < 0) {
    return std::nullopt;
  }
  const auto shifted = [&](Expr bound) {
    const int64_t room = std::max<int64_t>(first.end.offset - first.start.offset, 0);
    return Expr{first.start.offset + std::min(bound.offset, room)};
  };
  return AxisSlice{first.axis, shifted(second.start), shifted(second.end), second.step};
}

void become_slice(Rewriter& rewriter, Node& node, ValueId source,
                  const std::vector<AxisSlice>& slices) {
  Dims starts, ends, axes, steps;
  for (const AxisSlice& slice : slices) {
    starts.push_back(slice.start.offset);
    ends.push_back(slice.end.offset);
    axes.push_back(static_cast<int64_t>(slice.axis));
    steps.push_back(slice.step);
  }
  node.inputs = {source};
  if (rewriter.graph().opset < 10) {
    node.attributes = {{"starts", starts}, {"ends", ends}, {"axes", axes}};
    return;
  }
  for (const Dims& list : {starts, ends, axes, steps}) {
    node.inputs.push_back(rewriter.add_constant(int64_list(list), "slice"));
  }
}

}  // namespace

// Slice(Slice(x)) -> Slice(x), for constant bounds.
bool merge_slices(Rewriter& rewriter, Node& node) {
  const Node* inner = rewriter.producer(node.input(0));
  const auto outer = inner != nullptr ? constant_slices(rewriter, node) : std::nullopt;
  auto both = outer ? constant_slices(rewriter, *inner) : std::nullopt;
  if (!both) return false;
  const symbolic::Exprs& shape = *rewriter.facts(inner->inputs[0]).shape;
  for (const AxisSlice& second : *outer) {
    const auto first = std::ranges::find(*both, second.axis, &AxisSlice::axis);
    if (first == both->end()) {
      both->push_back(second);
    } else if (const auto composed = compose(*first, second, shape[second.axis])) {
      *first = *composed;
    } else {
      return false;
    }
  }
  become_slice(rewriter, node, inner->inputs[0], *both);
  return true;
}

}  // namespace halcast::passes
