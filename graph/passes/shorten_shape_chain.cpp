#include <algorithm>

#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

// As many as in Concat(Unsqueeze(Cast(Gather(Shape(x))))).
constexpr int kMaxSteps = 4;

// The tensor whose shape a value's first operands lead back to, or kAbsent.
ValueId measured_tensor(const Rewriter& rewriter, ValueId id) {
  for (int step = 0; step < kMaxSteps; ++step) {
    const Node* node = rewriter.producer(id);
    if (node == nullptr) break;
    id = node->input(0);
    if (node->is("Shape")) return id;
  }
  return kAbsent;
}

}  // namespace

// Unsqueeze(Gather(Shape(x))), or any other way to a run of the extents of x -> Shape(x).
bool shorten_shape_chain(Rewriter& rewriter, Node& node) {
  const symbolic::Facts& facts = rewriter.facts(node.outputs[0]);
  if (node.outputs.size() != 1 || node.is("Shape") || !facts.elements ||
      facts.dtype != DType::Int64 || facts.shape->empty()) {
    return false;
  }
  const ValueId source = measured_tensor(rewriter, node.input(0));
  const auto& shape = rewriter.facts(source).shape;
  if (!shape) return false;
  const auto run = std::ranges::search(*shape, *facts.elements);
  const bool is_whole = run.size() == shape->size();
  if (run.empty() || (!is_whole && rewriter.graph().opset < 15)) return false;
  node.op_type = "Shape";
  node.inputs = {source};
  node.attributes.clear();
  if (!is_whole) {
    node.attributes = {{"start", int64_t{run.begin() - shape->begin()}},
                       {"end", int64_t{run.end() - shape->begin()}}};
  }
  return true;
}

}  // namespace halcast::passes
