#include "graph/onnx/infer.hpp"

#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/ir/domain.hpp"
#include "graph/onnx/export.hpp"
#include "graph/onnx/tensors.hpp"
#include "graph/onnx/trust.hpp"
#include "onnx/defs/schema.h"
#include "onnx/shape_inference/implementation.h"

namespace halcast {
namespace {

// Inference reads the values of shapes, axes and scales, but never of weights.
constexpr int64_t kMaxShownElements = 2 * kMaxRank;

// ONNX's inference never returns if an operand of an Einsum has more than letters and one ellipsis.
bool is_well_formed_equation(std::string text) {
  std::erase(text, ' ');
  const std::string_view operands = std::string_view(text).substr(0, text.find("->"));
  bool has_ellipsis = false;
  for (size_t at = 0; at < operands.size(); ++at) {
    const char lower = static_cast<char>(operands[at] | 0x20);
    if (operands[at] == ',') {
      has_ellipsis = false;
    } else if (!has_ellipsis && operands.substr(at).starts_with("...")) {
      has_ellipsis = true;
      at += 2;
    } else if (lower < 'a' || lower > 'z') {
      return false;
    }
  }
  return true;
}

// Throws whatever ONNX does.
std::vector<Type> infer_with(const onnx::OpSchema& schema, const Graph& graph, const Node& node,
                             const std::vector<Type>& inputs) {
  onnx::NodeProto proto = numbered_node(node);
  schema.Verify(proto);
  if (node.is("Einsum") && !is_well_formed_equation(node.get<std::string>("equation"))) return {};
  std::vector<onnx::TypeProto> types(inputs.size());
  std::vector<onnx::TensorProto> tensors(inputs.size());
  std::unordered_map<std::string, onnx::TypeProto*> types_by_name;
  std::unordered_map<std::string, const onnx::TensorProto*> tensors_by_name;
  for (int at = 0; at < proto.input_size(); ++at) {
    if (node.inputs[at] == kAbsent) continue;
    if (!inputs[at].dtype) return {};
    write_type(inputs[at], types[at]);
    types_by_name[proto.input(at)] = &types[at];
    const Tensor* constant = graph.constant(node.inputs[at]);
    if (constant == nullptr || constant->size() > kMaxShownElements) continue;
    write_tensor(*constant, tensors[at]);
    tensors_by_name[proto.input(at)] = &tensors[at];
  }
  const onnx::ShapeInferenceOptions options;
  onnx::shape_inference::InferenceContextImpl context(proto, types_by_name, tensors_by_name, {},
                                                      options);
  schema.GetTypeAndShapeInferenceFunction()(context);
  std::vector<Type> outputs;
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    Type& type = outputs.emplace_back(read_type(*context.getOutputType(at)));
    if (type.shape) keep_agreed_extents(graph, node, inputs, *type.shape);
  }
  return outputs;
}

}  // namespace

ForeignInference onnx_inference(const onnx::ModelProto& model) {
  std::map<std::string, int> opsets;
  for (const auto& opset : model.opset_import()) {
    opsets.emplace(canonical_domain(opset.domain()), opset.version());
  }
  return [opsets](const Graph& graph, const Node& node,
                  const std::vector<Type>& inputs) -> std::vector<Type> {
    bool has_subgraph = false;
    for_each_subgraph(node, [&](const Block&) { has_subgraph = true; });
    const auto opset = opsets.find(node.domain);
    if (has_subgraph || opset == opsets.end()) return {};
    try {
      const auto* schema = onnx::OpSchemaRegistry::Schema(node.op_type, opset->second, node.domain);
      return schema != nullptr ? infer_with(*schema, graph, node, inputs) : std::vector<Type>();
    } catch (const std::exception&) {
      return {};  // The node stays as it is, for the runtime that loads it to judge.
    }
  };
}

}  // namespace halcast
