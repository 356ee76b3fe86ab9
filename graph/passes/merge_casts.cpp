#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

// Whether every value survives, and is still of the kind that decides how a Cast treats it: an
// integer that is out of range wraps, but a float saturates.
bool only_widens(DType from, DType to) {
  if (from == DType::Bool) return true;
  if (size_of(to) <= size_of(from)) return false;
  return is_float(from) ? is_float(to) : is_signed(to) || (is_unsigned(from) && is_unsigned(to));
}

}  // namespace

// Cast(Cast(x)) -> Cast(x), where the inner one only widens.
bool merge_casts(Rewriter& rewriter, Node& node) {
  if (!matches(node, "Cast", 1) || !rewriter.facts(node.outputs[0]).dtype) return false;
  const Node* inner = rewriter.producer(node.inputs[0]);
  if (inner == nullptr || !matches(*inner, "Cast", 1)) return false;
  const std::optional<DType> from = rewriter.facts(inner->inputs[0]).dtype;
  const std::optional<DType> middle = rewriter.facts(node.inputs[0]).dtype;
  if (!from || !middle || !only_widens(*from, *middle)) return false;
  // There and back, a 16-bit float that was computed, and so is held in float32, gets rounded.
  if (is_half(*from) && from == rewriter.facts(node.outputs[0]).dtype &&
      rewriter.producer(inner->inputs[0]) != nullptr) {
    return false;
  }
  node.inputs[0] = inner->inputs[0];
  return true;
}

}  // namespace halcast::passes
