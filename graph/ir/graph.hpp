// A model as plain data. Nodes keep ONNX's meaning at the graph's opset.
//
//   Graph graph;
//   const ValueId x = graph.add_input("x", {DType::Float32, Shape{{.name = "N"}, {3}}});
//   graph.add_output("y", graph.add_node("Softmax", {x}, {{"axis", int64_t{1}}}));
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "halcast/small_vector.hpp"
#include "halcast/tensor.hpp"

namespace halcast {

inline constexpr int64_t kOldestOpset = 6;
inline constexpr int64_t kNewestOpset = 29;

// An index into Graph::values. Subgraphs share the one table, so they capture a value by using it.
using ValueId = int32_t;
using ValueIds = SmallVector<ValueId, 4>;
inline constexpr ValueId kAbsent = -1;  // An optional input or output that is left out.

// Fixed, named, or neither.
struct Dim {
  int64_t extent = -1;
  std::string name;

  bool is_fixed() const { return extent >= 0; }
};

using Shape = std::vector<Dim>;

// What a model says of a value. Only an input's is ever checked, so none is safe to index by.
struct Type {
  std::optional<DType> dtype;  // None if not stated, or not a tensor of the 13 dtypes.
  std::optional<Shape> shape;  // None if the rank is not stated.
  std::string foreign;         // Names a type that halcast lacks: "string", "sequence".
};

// What halcast has no use for but an export must restore. Only graph/onnx reads or writes it.
struct Opaque {
  std::string fields;
  std::optional<Tensor> payload;  // The bytes of a tensor whose dtype halcast lacks.
};

struct Value {
  std::string name;  // For messages; it may be empty or repeated.
  std::optional<Tensor> constant;
  Type type;
  std::optional<Opaque> initializer;  // Of a constant that is sparse, or of a foreign dtype.
  std::string opaque_info;            // Its value_info, if that says more than `type`.
  std::string opaque_notes;           // Its initializer's doc string and metadata.
};

// An input or an output. Outputs may refer to inputs, to constants and to the same value.
struct Port {
  std::string name;
  ValueId value = kAbsent;
  Type type;
  std::optional<Tensor> default_value;  // Of an input, where no feed replaces it.
  Opaque opaque;
};

struct Node;

// The body of a model, or of a branch or loop. Constants belong to no block.
struct Block {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Node> nodes;  // Each follows those that it reads from, also through its subgraphs.
  Opaque opaque;
};

struct Attribute {
  std::string name;
  std::variant<int64_t, float, std::string, Dims, std::vector<float>, Tensor, Block,
               std::vector<Block>, Opaque>
      value;
};

struct Node {
  std::string name;
  std::string op_type;
  std::string domain;  // Empty for ONNX's own ops.
  ValueIds inputs;
  ValueIds outputs;
  std::vector<Attribute> attributes;
  std::string opaque;

  bool is(std::string_view op) const { return op_type == op && domain.empty(); }
  // kAbsent past the end too.
  ValueId input(size_t at) const { return at < inputs.size() ? inputs[at] : kAbsent; }
  ValueId output(size_t at) const { return at < outputs.size() ? outputs[at] : kAbsent; }
  const Attribute* find(std::string_view attribute) const;

  // T is one of Attribute's alternatives. These throw if the attribute has another type, and `get`
  // also if it is missing. Like all errors about a node, they leave naming it to the caller.
  template <typename T>
  const T* get_if(std::string_view attribute) const;
  template <typename T>
  const T& get(std::string_view attribute) const;
  template <typename T>
  T get_or(std::string_view attribute, T fallback) const;
};

// ONNX Runtime runs some nodes that the specification forbids, and gives others another result.
enum class Dialect : uint8_t {
  Specification,
  OnnxRuntime,
  Common,  // A node on which the two differ is an error, so that no pass folds it.
};

// A Constant node appears only if no Tensor can hold its value.
struct Graph : Block {
  int64_t opset = kNewestOpset;  // Of ONNX's own domain.
  Dialect dialect = Dialect::Specification;
  std::vector<Value> values;

  ValueId add_value(std::string name = {});
  ValueId add_constant(Tensor tensor, std::string name = {});
  ValueId add_input(std::string name, Type type);
  // Appends a node of one output, and returns that.
  ValueId add_node(std::string op_type, ValueIds operands, std::vector<Attribute> attributes = {});
  void add_output(std::string name, ValueId value, Type type = {});

  // Null for kAbsent and for a value that is not constant.
  const Tensor* constant(ValueId id) const {
    return id != kAbsent && values[id].constant ? &*values[id].constant : nullptr;
  }
};

// node "add_3" (Add). The importer calls a node that has no name after its first output.
std::string describe(const Node& node);
// float32[N,3,?]
std::string describe(const Type& type);

// ONNX's numbers for dtypes, as in Cast's `to`.
std::optional<DType> dtype_from_onnx(int64_t code);
int32_t onnx_code_of(DType dtype);
// Also of those that halcast lacks.
std::string onnx_dtype_name(int64_t code);

// A node's inputs, and what its subgraphs read from outside it.
ValueIds reads_of(const Node& node);

// Calls `visit` with each of the node's own subgraphs. N is Node or const Node.
template <typename N, typename Visit>
void for_each_subgraph(N& node, Visit&& visit) {
  for (auto& attribute : node.attributes) {
    if (auto* block = std::get_if<Block>(&attribute.value)) visit(*block);
    if (auto* blocks = std::get_if<std::vector<Block>>(&attribute.value)) {
      for (auto& block : *blocks) visit(block);
    }
  }
}

// Calls `visit` with each node of a block and of the subgraphs inside it, in order.
template <typename B, typename Visit>
void for_each_node(B& block, Visit&& visit) {
  for (auto& node : block.nodes) {
    visit(node);
    for_each_subgraph(node, [&](auto& inner) { for_each_node(inner, visit); });
  }
}

[[noreturn]] void fail_missing_attribute(std::string_view name);
[[noreturn]] void fail_attribute_type(const Attribute& found, const Attribute& expected);

template <typename T>
const T* Node::get_if(std::string_view attribute) const {
  const Attribute* found = find(attribute);
  if (found == nullptr) return nullptr;
  if (const T* value = std::get_if<T>(&found->value)) return value;
  fail_attribute_type(*found, {.value = T()});
}

template <typename T>
const T& Node::get(std::string_view attribute) const {
  if (const T* value = get_if<T>(attribute)) return *value;
  fail_missing_attribute(attribute);
}

template <typename T>
T Node::get_or(std::string_view attribute, T fallback) const {
  const T* value = get_if<T>(attribute);
  return value != nullptr ? *value : fallback;
}

}  // namespace halcast
