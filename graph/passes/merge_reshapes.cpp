#include <algorithm>

#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"

namespace halcast::passes {
namespace {

// Whether the node is a Reshape whose target never copies an extent of its input.
bool ignores_input_shape(const Rewriter& rewriter, const Node& node) {
  if (!matches(node, "Reshape", 2)) return false;
  if (node.get_or<int64_t>("allowzero", 0) != 0) return true;
  const auto& target = rewriter.facts(node.inputs[1]).elements;
  return target && std::ranges::all_of(*target, [](symbolic::Expr extent) {
           return extent.is_constant() && !extent.is(0);
         });
}

}  // namespace

// Two of Reshape, Flatten, Squeeze and Unsqueeze in a row -> one of them, or none.
bool merge_reshapes(Rewriter& rewriter, Node& node) {
  const Node* inner = rewriter.producer(node.input(0));
  if (inner == nullptr || !is_sure_reshape(rewriter, *inner)) return false;
  const ValueId source = inner->inputs[0];
  if (is_sure_reshape(rewriter, node)) {
    const auto& shape = rewriter.facts(node.outputs[0]).shape;
    if (shape == rewriter.facts(source).shape) {
      rewriter.replace(node, {source});
      return true;
    }
    if (become_reshape(rewriter, node, source, *shape)) return true;
  }
  if (!ignores_input_shape(rewriter, node)) return false;
  node.inputs[0] = source;
  return true;
}

}  // namespace halcast::passes
