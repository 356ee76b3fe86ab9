#include "graph/onnx/bodies.hpp"

#include <algorithm>
#include <exception>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/onnx/export.hpp"
#include "graph/onnx/import.hpp"
#include "graph/onnx/tensors.hpp"
#include "graph/ops/support.hpp"
#include "graph/passes/node_facts.hpp"
#include "onnx/defs/schema.h"

namespace halcast {
namespace {

using symbolic::Facts;

bool may_have_body(const Node& node) {
  bool has_subgraph = false;
  for_each_subgraph(node, [&](const Block&) { has_subgraph = true; });
  return node.domain.empty() && !has_subgraph && !is_supported(node);
}

onnx::TypeProto type_of(const Facts& facts) {
  Type type{facts.dtype};
  if (facts.shape) type.shape.emplace();
  for (const symbolic::Expr extent : facts.shape.value_or(symbolic::Exprs())) {
    type.shape->push_back({extent.is_constant() ? extent.offset : -1});
  }
  onnx::TypeProto proto;
  write_type(type, proto);
  return proto;
}

// A graph that computes the node. Its ports are named by the node's ValueIds. Throws whatever ONNX
// does.
std::optional<Graph> body_of(const Node& node, int opset, std::span<const Facts> facts) {
  const onnx::OpSchema* const schema = onnx::OpSchemaRegistry::Schema(node.op_type, opset);
  if (schema == nullptr) return std::nullopt;
  onnx::ModelProto model;
  model.add_opset_import()->set_version(opset);
  onnx::GraphProto& main = *model.mutable_graph();
  onnx::NodeProto& call = *main.add_node() = numbered_node(node);
  schema->Verify(call);

  onnx::FunctionProto& function = *model.add_functions();
  if (const onnx::FunctionProto* fixed = schema->GetFunction(opset)) {
    function = *fixed;
  } else {
    std::vector<onnx::TypeProto> types;
    for (const ValueId id : node.inputs) {
      if (id != kAbsent && !facts[id].dtype) return std::nullopt;
      types.push_back(id == kAbsent ? onnx::TypeProto() : type_of(facts[id]));
    }
    const onnx::FunctionBodyBuildContextImpl context(call, types);
    if (!schema->HasContextDependentFunction() ||
        !schema->BuildContextDependentFunction(context, function, opset)) {
      return std::nullopt;
    }
  }
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.has_name())
      *function.add_attribute_proto() = attribute.default_value;
  }
  call.set_name(node.name);
  for (const std::string& name : std::set(call.input().begin(), call.input().end())) {
    if (!name.empty()) main.add_input()->set_name(name);
  }
  for (const std::string& name : call.output()) {
    if (!name.empty()) main.add_output()->set_name(name);
  }
  return import_model(std::move(model), {});
}

class Expander {
 public:
  explicit Expander(Graph& graph) : graph_(graph) {
    note_new_values();
    for (const Port& input : graph.inputs)
      facts_[input.value] = passes::declared_facts(input.type, symbols_, {});
  }

  // `depth` counts the bodies that the nodes come from.
  std::vector<Node> expanded(std::vector<Node> nodes, int depth = 0) {
    constexpr int kMaxDepth = 8;
    std::vector<Node> result;
    for (Node& node : nodes) {
      if (auto body =
              may_have_body(node) && depth < kMaxDepth ? nodes_of_body(node) : std::nullopt) {
        Block inner{.nodes = expanded(*std::move(body), depth + 1)};
        bool runs = true;
        for_each_node(inner, [&](const Node& part) { runs = runs && is_supported(part); });
        if (runs) {
          std::ranges::move(inner.nodes, std::back_inserter(result));
          continue;
        }
      }
      for_each_subgraph(
          node, [&](Block& block) { block.nodes = expanded(std::move(block.nodes), depth); });
      passes::infer_outputs(graph_, node, {}, symbols_, facts_);
      if (node.is("If")) passes::join_branches(node, symbols_, facts_);
      result.push_back(std::move(node));
    }
    return result;
  }

 private:
  void note_new_values() {
    while (facts_.size() < graph_.values.size()) {
      const Tensor* const constant = graph_.constant(static_cast<ValueId>(facts_.size()));
      facts_.push_back(constant != nullptr ? symbolic::facts_of(*constant) : Facts());
    }
  }

  // The body's nodes, on the graph's values.
  std::optional<std::vector<Node>> nodes_of_body(const Node& node) try {
    std::optional<Graph> body = body_of(node, static_cast<int>(graph_.opset), facts_);
    if (!body) return std::nullopt;
    std::vector<ValueId> ids;
    for (Value& value : body->values) {
      value.name = node.name + "/" + value.name;
      ids.push_back(graph_.add_value());
      graph_.values.back() = std::move(value);
    }
    note_new_values();
    for (const Port& input : body->inputs) ids[input.value] = std::stoi(input.name);
    const auto rename = [&](ValueId& id) { id = id == kAbsent ? id : ids[id]; };
    for_each_node(*body, [&](Node& part) {
      std::ranges::for_each(part.inputs, rename);
      std::ranges::for_each(part.outputs, rename);
      for_each_subgraph(part, [&](Block& block) {
        for (Port& port : block.inputs) rename(port.value);
        for (Port& port : block.outputs) rename(port.value);
      });
    });
    for (const Port& output : body->outputs) {
      body->nodes.push_back(
          {node.name, "Identity", "", {ids[output.value]}, {std::stoi(output.name)}});
    }
    return std::move(body->nodes);
  } catch (const std::exception&) {
    return std::nullopt;  // The node stays, and a session refuses it by its name.
  }

  Graph& graph_;
  symbolic::Symbols symbols_;
  std::vector<Facts> facts_;  // By ValueId.
};

}  // namespace

void expand_function_bodies(Graph& graph) {
  bool is_needed = false;
  for_each_node(graph, [&](const Node& node) { is_needed = is_needed || may_have_body(node); });
  if (is_needed) graph.nodes = Expander(graph).expanded(std::move(graph.nodes));
}

}  // namespace halcast
