#include <set>
#include <utility>

#include "graph/passes/passes.hpp"

namespace halcast::passes {

// If(constant) -> the nodes of the branch that it takes.
bool inline_constant_if(Rewriter& rewriter, Node& node) {
  if (!node.is("If") || node.inputs.size() != 1) return false;
  const Tensor* condition = rewriter.graph().constant(node.inputs[0]);
  if (condition == nullptr || condition->dtype() != DType::Bool || condition->size() != 1) {
    return false;
  }
  const std::string_view name = condition->elements<char>()[0] != 0 ? "then_branch" : "else_branch";
  const auto& branch = node.get<Block>(name);
  if (!branch.inputs.empty() || branch.outputs.size() != node.outputs.size()) return false;
  // Two outputs of one value would need an Identity, which takes no sequence before opset 14.
  std::set<ValueId> values;
  for (const Port& port : branch.outputs) {
    if (!values.insert(port.value).second && !port.type.foreign.empty()) return false;
  }
  Attribute& taken = *std::ranges::find(node.attributes, name, &Attribute::name);
  rewriter.replace(node, std::get<Block>(std::move(taken.value)));
  return true;
}

}  // namespace halcast::passes
