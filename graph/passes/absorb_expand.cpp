#include <vector>

#include "graph/ir/constants.hpp"
#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

using symbolic::Exprs;

// Each operand is weighed against all the others, so their number is bounded.
constexpr size_t kMaxOperands = 64;

// Whether the node's operands, with one of `shape` in place of input `at`, still broadcast to at
// least the shape that `list` holds.
bool supplies_shape(Rewriter& rewriter, const Node& node, size_t at, const Exprs& shape,
                    ValueId list) {
  const symbolic::Facts& target = rewriter.facts(list);
  if (target.dtype != DType::Int64 || !target.elements || target.shape->empty()) return false;
  std::vector<const Exprs*> shapes{&shape};
  for (size_t other = 0; other < node.inputs.size(); ++other) {
    const auto& known = rewriter.facts(node.inputs[other]).shape;
    if (other != at && known) shapes.push_back(&*known);
  }
  return symbolic::covers(rewriter.symbols(), shapes, *target.elements);
}

// What input `at` is a needless expansion of, or kAbsent.
ValueId unexpanded(Rewriter& rewriter, const Node& node, size_t at) {
  const Node* source = rewriter.producer(node.inputs[at]);
  if (source == nullptr || !rewriter.facts(node.inputs[at]).shape) return kAbsent;
  if (matches(*source, "Expand", 2)) {
    const Exprs shape = rewriter.facts(source->inputs[0]).shape.value_or(Exprs());
    if (supplies_shape(rewriter, node, at, shape, source->inputs[1])) return source->inputs[0];
  } else if (matches(*source, "ConstantOfShape", 1)) {
    constexpr float kZero = 0;
    const Tensor fill = source->get_or("value", tensor_of(DType::Float32, {}, &kZero));
    if (fill.size() == 1 && supplies_shape(rewriter, node, at, {}, source->inputs[0])) {
      return rewriter.add_constant(Tensor(fill.dtype(), {}, fill.owner()), "fill");
    }
  }
  return kAbsent;
}

}  // namespace

// op(Expand(x, s), y) -> op(x, y), where x and y already give the result its shape.
// ConstantOfShape is an Expand of its one value.
bool absorb_expand(Rewriter& rewriter, Node& node) {
  if (node.inputs.size() > kMaxOperands || !ops::broadcasts(node, rewriter.graph().opset))
    return false;
  bool changed = false;
  for (size_t at = 0; at < node.inputs.size(); ++at) {
    // Each Expand that is not a no-op adds or widens an axis, so no chain worth following is
    // longer.
    for (size_t step = 0; step < 2 * kMaxRank; ++step) {
      const ValueId source = unexpanded(rewriter, node, at);
      if (source == kAbsent) break;
      node.inputs[at] = source;
      changed = true;
    }
  }
  return changed;
}

}  // namespace halcast::passes
