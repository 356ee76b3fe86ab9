#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"

namespace halcast::passes {

// Reshape(x, computed from shapes) -> Reshape(x, constant), with 0 or -1 for the unknown extents.
bool fix_reshape_target(Rewriter& rewriter, Node& node) {
  if (!matches(node, "Reshape", 2) || rewriter.graph().constant(node.inputs[1])) return false;
  const auto& shape = rewriter.facts(node.outputs[0]).shape;
  return shape && become_reshape(rewriter, node, node.inputs[0], *shape);
}

}  // namespace halcast::passes
