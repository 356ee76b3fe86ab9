#include "graph/passes/passes.hpp"

namespace halcast::passes {

// CastLike(x, y) -> Cast(x), where the dtype of y is known.
bool resolve_cast_like(Rewriter& rewriter, Node& node) {
  if (!matches(node, "CastLike", 2)) return false;
  const std::optional<DType> dtype = rewriter.facts(node.inputs[1]).dtype;
  if (!dtype) return false;
  node.op_type = "Cast";
  node.inputs.pop_back();
  node.attributes.push_back({"to", int64_t{onnx_code_of(*dtype)}});
  return true;
}

}  // namespace halcast::passes
