#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"

namespace halcast::passes {

// Two of Reshape, Flatten, Squeeze and Unsqueeze in a row -> one Reshape, or none.
bool merge_reshapes(Rewriter& rewriter, Node& node) {
  const Node* inner = rewriter.producer(node.input(0));
  if (inner == nullptr || !is_sure_reshape(rewriter, node) || !is_sure_reshape(rewriter, *inner)) {
    return false;
  }
  const ValueId source = inner->inputs[0];
  const auto& shape = rewriter.facts(node.outputs[0]).shape;
  if (shape != rewriter.facts(source).shape) return become_reshape(rewriter, node, source, *shape);
  rewriter.replace(node, {source});
  return true;
}

}  // namespace halcast::passes
