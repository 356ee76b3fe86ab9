#include <algorithm>
#include <array>

#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"

namespace halcast::passes {
namespace {

// For a node whose input and output have the same known shape.
bool keeps_order(Rewriter& rewriter, const Node& node) {
  const ops::Site site = rewriter.site(node);
  if (node.is("Transpose")) {
    return std::ranges::is_sorted(ops::permutation_of(node, site.shape().size()));
  }
  if (node.is("Slice")) {
    const auto slices = ops::slices_of(site);
    return slices && std::ranges::all_of(*slices, [](const auto& one) { return one.step == 1; });
  }
  if (node.is("Expand")) {
    const auto& target = site.input(1).elements;
    return target && symbolic::covers(rewriter.symbols(), std::array{&site.shape()}, *target);
  }
  if (node.is("Pad")) {
    const ops::Answer pads = site.list(ops::kPads);
    return pads && std::ranges::count(*pads, symbolic::Expr{0}) == std::ssize(*pads);
  }
  return matches(node, "Concat", 1) || matches(node, "Tile", 2) || node.is("Split") ||
         is_sure_reshape(rewriter, node);
}

// A Dropout that is not training, and whose mask nothing reads.
bool is_idle_dropout(const Rewriter& rewriter, const Node& node) {
  if (!node.is("Dropout") || rewriter.graph().opset < 7 || node.input(0) == kAbsent ||
      node.outputs.size() > 2) {
    return false;
  }
  const ValueId mask = node.output(1);
  const ValueId training = node.input(2);
  return (mask == kAbsent || !rewriter.has_other_readers(mask)) &&
         (training == kAbsent || rewriter.facts(training).elements == symbolic::Exprs{{0}});
}

bool is_no_op(Rewriter& rewriter, const Node& node) {
  if (matches(node, "Identity", 1) || is_idle_dropout(rewriter, node)) return true;
  if (node.outputs.size() != 1) return false;
  const symbolic::Facts& input = rewriter.facts(node.input(0));
  const symbolic::Facts& output = rewriter.facts(node.outputs[0]);
  if (matches(node, "Cast", 1)) return input.dtype && input.dtype == output.dtype;
  return input.shape && input.shape == output.shape && keeps_order(rewriter, node);
}

}  // namespace

// Identity(x), a Cast to the same dtype, an idle Dropout and a view that changes nothing -> x.
bool remove_no_ops(Rewriter& rewriter, Node& node) {
  if (!is_no_op(rewriter, node)) return false;
  node.outputs.resize(1);
  rewriter.replace(node, {node.inputs[0]});
  return true;
}

}  // namespace halcast::passes
