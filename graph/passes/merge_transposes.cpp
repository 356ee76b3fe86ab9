#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {

// Transpose(Transpose(x)) -> Transpose(x).
bool merge_transposes(Rewriter& rewriter, Node& node) {
  if (!matches(node, "Transpose", 1)) return false;
  const Node* inner = rewriter.producer(node.inputs[0]);
  const auto& shape = rewriter.facts(node.inputs[0]).shape;
  if (inner == nullptr || !matches(*inner, "Transpose", 1) || !shape) return false;
  const Dims first = ops::permutation_of(*inner, shape->size());
  Dims both = ops::permutation_of(node, shape->size());
  for (int64_t& axis : both) axis = first[axis];
  node.inputs[0] = inner->inputs[0];
  node.attributes = {{"perm", both}};
  return true;
}

}  // namespace halcast::passes
