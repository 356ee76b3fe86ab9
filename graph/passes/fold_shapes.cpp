#include <algorithm>
#include <utility>

#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

Tensor integer_tensor(DType dtype, Dims shape, const Dims& elements) {
  Tensor tensor(dtype, std::move(shape));
  switch (dtype) {
    case DType::Int64: std::ranges::copy(elements, tensor.elements<int64_t>().begin()); break;
    case DType::Int32: std::ranges::copy(elements, tensor.elements<int32_t>().begin()); break;
    default: std::ranges::copy(elements, tensor.elements<uint8_t>().begin());
  }
  return tensor;
}

}  // namespace

// Shape(x), or what is computed from it -> a constant, where no unknown extent is left in it.
bool fold_shapes(Rewriter& rewriter, Node& node) {
  const symbolic::Facts& facts = rewriter.facts(node.outputs[0]);
  if (node.outputs.size() != 1 || !facts.elements) return false;
  // Arithmetic on constants is for the kernels.
  const auto is_computed = [&](ValueId id) { return !rewriter.graph().constant(id); };
  if (!node.is("Shape") && !node.is("Size") && std::ranges::none_of(node.inputs, is_computed)) {
    return false;
  }
  const std::optional<Dims> elements = symbolic::to_constants(*facts.elements);
  if (!elements) return false;
  Tensor tensor = integer_tensor(*facts.dtype, *symbolic::to_constants(*facts.shape), *elements);
  const std::string& name = rewriter.graph().values[node.outputs[0]].name;
  rewriter.replace(node, {rewriter.add_constant(std::move(tensor), name)});
  return true;
}

}  // namespace halcast::passes
