#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "graph/ops/row.hpp"
#include "graph/ops/support.hpp"
#include "graph/passes/passes.hpp"
#include "graph/steps/evaluate.hpp"

namespace halcast::passes {
namespace {

// The size of the constants that nothing will read once the node is gone.
size_t bytes_released(const Rewriter& rewriter, ValueIds inputs) {
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  size_t bytes = 0;
  for (const ValueId id : inputs) {
    if (id != kAbsent && !rewriter.has_other_readers(id)) {
      bytes += rewriter.graph().constant(id)->bytes();
    }
  }
  return bytes;
}

bool fit_in(std::span<const Array> outputs, size_t bytes) {
  for (const Array& output : outputs) {
    const size_t needed = output.size().now() * size_of(output.dtype);
    if (needed > bytes) return false;
    bytes -= needed;
  }
  return true;
}

}  // namespace

// op(constants) -> constants, computed by the kernels that a run would use, unless they are large
// and the model would grow. A quantised weight stays so, at a quarter of the memory.
bool fold_constants(Rewriter& rewriter, Node& node) {
  const Graph& graph = rewriter.graph();
  const size_t least_limit = rewriter.options().fold_limit_bytes;
  SmallVector<const Tensor*, 4> inputs;
  for (const ValueId id : node.inputs) {
    const Tensor* input = inputs.emplace_back(graph.constant(id));
    if (id == kAbsent) continue;
    // A sparse constant is far smaller in its file than it seems.
    if (input == nullptr || (graph.values[id].initializer && input->bytes() > least_limit)) {
      return false;
    }
  }
  if (node.is("DequantizeLinear") || node.is("If") || ops::is_opaque(node) || !is_supported(node))
    return false;

  const size_t limit = std::max(least_limit, bytes_released(rewriter, node.inputs));
  // Another node would read a 16-bit result as float32, which a constant of its dtype cannot hold.
  const bool may_round = std::ranges::none_of(
      node.outputs, [&](ValueId id) { return id != kAbsent && rewriter.is_read_in_graph(id); });
  auto results = evaluate_node(graph, node, inputs, may_round, [&](std::span<const Array> outputs) {
    return fit_in(outputs, limit);
  });
  if (!results || results->size() < node.outputs.size()) return false;
  ValueIds values;
  for (const ValueId id : node.outputs) {
    Tensor& result = (*results)[values.size()];
    values.push_back(
        id == kAbsent ? kAbsent : rewriter.add_constant(std::move(result), graph.values[id].name));
  }
  rewriter.replace(node, values);
  return true;
}

}  // namespace halcast::passes
