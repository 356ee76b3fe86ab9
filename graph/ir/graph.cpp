#include "graph/ir/graph.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

// In the order of ONNX's TensorProto.DataType.
// clang-format off
constexpr std::array<std::string_view, 29> kOnnxDTypes{
    "undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
    "float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
    "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4",
    "float4e2m1", "float8e8m0", "uint2", "int2", "float6e2m3", "float6e3m2"};

// In the order of Attribute's alternatives.
constexpr std::array<std::string_view, 9> kAttributeKinds{
    "an integer", "a float", "a string", "a list of integers", "a list of floats", "a tensor",
    "a graph", "a list of graphs", "of a type that halcast lacks"};
// clang-format on

bool is_onnx_dtype(int64_t code) { return code >= 0 && code < std::ssize(kOnnxDTypes); }

}  // namespace

const Attribute* Node::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

ValueId Graph::add_value(std::string name) {
  values.push_back({.name = std::move(name)});
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::add_constant(Tensor tensor, std::string name) {
  const ValueId id = add_value(std::move(name));
  values[id].constant = std::move(tensor);
  return id;
}

ValueId Graph::add_input(std::string name, Type type) {
  const ValueId id = add_value(name);
  inputs.push_back({std::move(name), id, std::move(type)});
  return id;
}

ValueId Graph::add_node(std::string op_type, ValueIds operands, std::vector<Attribute> attributes) {
  const ValueId id = add_value();
  nodes.push_back({.op_type = std::move(op_type),
                   .inputs = std::move(operands),
                   .outputs = {id},
                   .attributes = std::move(attributes)});
  return id;
}

void Graph::add_output(std::string name, ValueId value, Type type) {
  outputs.push_back({std::move(name), value, std::move(type)});
}

std::string describe(const Node& node) {
  return text_of("node ", node.name.empty() ? "" : text_of("\"", node.name, "\" "), "(",
                 node.domain, node.domain.empty() ? "" : ".", node.op_type, ")");
}

std::string describe(const Type& type) {
  std::string text = type.dtype ? to_text(*type.dtype) : type.foreign.empty() ? "?" : type.foreign;
  if (!type.shape) return text;
  text += "[";
  for (const Dim& dim : *type.shape) {
    if (&dim != type.shape->data()) text += ",";
    text += dim.is_fixed() ? to_text(dim.extent) : dim.name.empty() ? "?" : dim.name;
  }
  return text + "]";
}

std::optional<DType> dtype_from_onnx(int64_t code) {
  if (!is_onnx_dtype(code)) return std::nullopt;
  const auto found = std::ranges::find(kDTypes, kOnnxDTypes[code], &DTypeInfo::name);
  return found == kDTypes.end() ? std::nullopt : std::optional(found->dtype);
}

int32_t onnx_code_of(DType dtype) {
  return static_cast<int32_t>(std::ranges::find(kOnnxDTypes, name_of(dtype)) - kOnnxDTypes.begin());
}

std::string onnx_dtype_name(int64_t code) {
  return is_onnx_dtype(code) ? to_text(kOnnxDTypes[code]) : text_of("dtype number ", code);
}

void fail_missing_attribute(std::string_view name) {
  fail(ErrorKind::Invalid, "the attribute \"", name, "\" is missing");
}

void fail_attribute_type(const Attribute& found, const Attribute& expected) {
  fail(ErrorKind::Invalid, "the attribute \"", found.name, "\" is ",
       kAttributeKinds[found.value.index()], " but must be ",
       kAttributeKinds[expected.value.index()]);
}

ValueIds reads_of(const Node& node) {
  ValueIds reads = node.inputs;
  for_each_subgraph(node, [&](const Block& block) {
    std::unordered_set<ValueId> defined;
    const auto read = [&](ValueId id) {
      if (defined.insert(id).second) reads.push_back(id);
    };
    for (const Node& inner : block.nodes) {
      std::ranges::for_each(reads_of(inner), read);
      defined.insert(inner.outputs.begin(), inner.outputs.end());
    }
    for (const Port& output : block.outputs) read(output.value);
  });
  reads.erase(std::remove(reads.begin(), reads.end(), kAbsent), reads.end());
  return reads;
}

}  // namespace halcast
