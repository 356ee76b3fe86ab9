#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

// The Expand that makes a value for the current node alone, unless it is one of a chain.
const Node* private_expand(const Rewriter& rewriter, ValueId id) {
  const Node* expand = rewriter.producer(id);
  if (expand == nullptr || !matches(*expand, "Expand", 2) || rewriter.has_other_readers(id)) {
    return nullptr;
  }
  const Node* before = rewriter.producer(expand->inputs[0]);
  return before != nullptr && before->is("Expand") ? nullptr : expand;
}

// Whether broadcasting `source` against `other` is sure to give it no more elements.
bool adds_nothing(Rewriter& rewriter, ValueId source, ValueId other) {
  const auto& shape = rewriter.facts(other).shape;
  const symbolic::Exprs own = rewriter.facts(source).shape.value_or(symbolic::Exprs());
  const symbolic::Exprs ones(shape ? shape->size() : 0, {1});
  return shape && symbolic::covers(rewriter.symbols(), std::array{&own, &ones}, *shape);
}

// On integers these can fail, and would then on an element that an empty Expand leaves out.
bool may_fail(const Node& node, DType dtype) {
  return !is_float(dtype) && (node.is("Div") || node.is("Mod") || node.is("Pow"));
}

}  // namespace

// op(Expand(x, s), y) -> Expand(op(x, y), s) for a y no larger than x. Each element is computed
// once, and a later node may absorb the Expand. ONNX Runtime cannot expand bfloat16.
bool sink_expand(Rewriter& rewriter, Node& node) {
  const bool is_unary = ops::has_trait(node, ops::kUnary);
  const std::optional<DType> dtype = rewriter.facts(node.outputs[0]).dtype;
  if ((!is_unary && !ops::broadcasts(node, rewriter.graph().opset)) || node.inputs.empty() ||
      node.outputs.size() != 1 || !dtype || dtype == DType::BFloat16 || may_fail(node, *dtype)) {
    return false;
  }
  ValueIds operands = node.inputs;
  const std::span<ValueId> data(operands.data(), is_unary ? 1 : operands.size());
  const auto first =
      std::ranges::find_if(data, [&](ValueId id) { return private_expand(rewriter, id); });
  if (first == data.end()) return false;
  const ValueId source = rewriter.producer(*first)->inputs[0];
  const ValueId target = rewriter.producer(*first)->inputs[1];
  for (ValueId& id : data) {
    const Node* expand = private_expand(rewriter, id);
    if (expand != nullptr && expand->inputs[1] == target) {
      id = expand->inputs[0];
    } else if (!adds_nothing(rewriter, source, id)) {
      return false;
    }
  }
  Node small = std::exchange(node, {.op_type = "Expand", .outputs = node.outputs});
  small.inputs = std::move(operands);
  small.outputs.clear();
  node.inputs = {rewriter.insert(std::move(small), 1)[0], target};
  return true;
}

}  // namespace halcast::passes
