#include "ort/convert.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/ir/domain.hpp"
#include "ort/fidelity.hpp"
#include "runtime/fail.hpp"

namespace halcast::ort {
namespace {

// Enough for any constant whose values may shape a plan: scalars, axes, short tables.
constexpr int64_t kMaxCopiedElements = 1024;

Tensor copy_of(const OrtValue* tensor) {
  const TensorView view = view_of(tensor);
  return tensor_of(view.dtype, view.shape, view.data);
}

// Extents are left out: ONNX Runtime runs models that state wrong ones for their inner values.
Type type_of(Ort::ConstValueInfo value) {
  const OrtTypeInfo* stated = nullptr;
  const Ort::Status status(Ort::GetApi().GetValueInfoTypeInfo(value, &stated));
  const Ort::ConstTypeInfo type(stated);
  if (!status.IsOK() || stated == nullptr || type.GetONNXType() != ONNX_TYPE_TENSOR) return {};
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  if (tensor.GetDimensionsCount() > kMaxRank) return {};
  return {.dtype = dtype_from_onnx(tensor.GetElementType())};
}

std::optional<Tensor> small_constant(Ort::ConstValueInfo value) {
  if (!value.IsConstantInitializer()) return std::nullopt;
  const size_t count = value.TypeInfo().GetTensorTypeAndShapeInfo().GetElementCount();
  if (count > kMaxCopiedElements) return std::nullopt;
  Ort::ConstValue tensor;
  Ort::ThrowOnError(value.GetInitializer(tensor));
  return copy_of(tensor);
}

template <typename T>
T scalar_of(Ort::ConstOpAttr attribute) {
  T value{};
  Ort::ThrowOnError(attribute.GetValue(value));
  return value;
}

template <typename T>
std::vector<T> list_of(Ort::ConstOpAttr attribute) {
  std::vector<T> values;
  Ort::ThrowOnError(attribute.GetValueArray(values));
  return values;
}

decltype(Attribute::value) value_of(Ort::ConstOpAttr attribute) {
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  if (!Ort::Status(Ort::GetApi().OpAttr_GetType(attribute, &type)).IsOK()) return Opaque{};
  switch (type) {
    case ORT_OP_ATTR_INT: return scalar_of<int64_t>(attribute);
    case ORT_OP_ATTR_FLOAT: return scalar_of<float>(attribute);
    case ORT_OP_ATTR_STRING: return scalar_of<std::string>(attribute);
    case ORT_OP_ATTR_FLOATS: return list_of<float>(attribute);
    case ORT_OP_ATTR_INTS: {
      const std::vector<int64_t> values = list_of<int64_t>(attribute);
      return Dims(values.begin(), values.end());
    }
    case ORT_OP_ATTR_TENSOR: {
      Ort::Value tensor;
      if (attribute.GetTensorAttributeAsOrtValue(tensor).IsOK() &&
          dtype_from_onnx(tensor.GetTensorTypeAndShapeInfo().GetElementType())) {
        return copy_of(tensor);
      }
      return Opaque{};
    }
    default: return Opaque{};
  }
}

class Converter {
 public:
  explicit Converter(Ort::ConstGraph source) {
    graph.dialect = Dialect::OnnxRuntime;
    for (const auto& [domain, version] : source.GetOperatorSets()) {
      if (canonical_domain(domain).empty()) graph.opset = version;
    }
    for (const auto& node : source.GetNodes()) graph.nodes.push_back(convert(node));
  }

  ValueId id_of(Ort::ConstValueInfo value) {
    if (value == nullptr) return kAbsent;
    const auto [entry, is_new] = ids_.try_emplace(value.GetName());
    if (is_new) {
      entry->second = graph.add_value(entry->first);
      Value& added = graph.values.back();
      added.type = type_of(value);
      if (added.type.dtype) added.constant = small_constant(value);
    }
    return entry->second;
  }

  void add_outputs(const std::vector<Ort::ConstValueInfo>& outputs) {
    for (const auto& output : outputs) {
      graph.add_output(output.GetName(), id_of(output));
    }
  }

  Graph graph;

 private:
  Node convert(Ort::ConstNode source) {
    Node node{.name = source.GetName(),
              .op_type = source.GetOperatorType(),
              .domain = std::string(canonical_domain(source.GetDomain()))};
    for (const auto& input : source.GetInputs()) node.inputs.push_back(id_of(input));
    for (const auto& input : source.GetImplicitInputs()) node.inputs.push_back(id_of(input));
    for (const auto& output : source.GetOutputs()) node.outputs.push_back(id_of(output));
    for (const auto& attribute : source.GetAttributes()) {
      node.attributes.push_back({attribute.GetName(), value_of(attribute)});
    }
    if (node.name.empty() && node.output(0) != kAbsent) {
      node.name = graph.values[node.output(0)].name;
    }
    return node;
  }

  std::unordered_map<std::string, ValueId> ids_;
};

}  // namespace

TensorView view_of(const OrtValue* tensor) {
  const OrtApi& api = Ort::GetApi();
  ONNXTensorElementDataType code{};
  const int64_t* extents = nullptr;
  size_t rank = 0;
  Ort::ThrowOnError(api.GetTensorElementTypeAndShapeDataReference(tensor, &code, &extents, &rank));
  const std::optional<DType> dtype = dtype_from_onnx(code);
  if (!dtype) fail(ErrorKind::Unsupported, "halcast lacks the type ", onnx_dtype_name(code));
  const void* const data = Ort::ConstValue(tensor).GetTensorRawData();
  return {const_cast<void*>(data), *dtype, Dims(extents, extents + rank)};
}

Graph outline_of(Ort::ConstGraph graph) {
  Converter converter(graph);
  converter.add_outputs(graph.GetOutputs());
  auto node = converter.graph.nodes.begin();
  for (const auto& source : graph.GetNodes()) {
    if (std::string owner = source.GetEpName(); !owner.empty()) node->domain = std::move(owner);
    ++node;
  }
  return std::move(converter.graph);
}

FusedGraph convert_fused(Ort::ConstGraph graph, Ort::ConstNode fused) {
  Converter converter(graph);
  converter.add_outputs(fused.GetOutputs());
  std::vector<size_t> operands;
  const std::vector<Ort::ConstValueInfo> inputs = fused.GetInputs();
  for (size_t at = 0; at < inputs.size(); ++at) {
    const ValueId id = converter.id_of(inputs[at]);
    if (id == kAbsent || converter.graph.constant(id)) continue;
    const Value& value = converter.graph.values[id];
    converter.graph.inputs.push_back({.name = value.name, .value = id, .type = value.type});
    operands.push_back(at);
  }
  hold_cast_results(converter.graph);
  return {std::move(converter.graph), std::move(operands)};
}

}  // namespace halcast::ort
