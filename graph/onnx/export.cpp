#include "graph/onnx/export.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "graph/ir/domain.hpp"
#include "graph/onnx/extras.hpp"
#include "graph/onnx/tensors.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

using onnx::AttributeProto;

void write_port(const Port& port, const std::string& name, onnx::ValueInfoProto& proto) {
  proto.ParseFromString(port.opaque.fields);
  proto.set_name(name);
  if (!proto.has_type() && port.type.dtype) write_type(port.type, *proto.mutable_type());
}

void write_identity(const std::string& from, const std::string& to, onnx::NodeProto& proto) {
  proto.set_op_type("Identity");
  proto.add_input(from);
  proto.add_output(to);
}

class Exporter {
 public:
  Exporter(const Graph& graph, onnx::ModelProto& model, Payloads* payloads)
      : graph_(graph),
        payloads_(payloads),
        main_(*model.mutable_graph()),
        initializers_are_inputs_(model.ir_version() < 4),
        names_(graph.values.size()),
        is_written_(graph.values.size()) {}

  void write_main() {
    for (const Port& port : graph_.inputs) taken_.insert(names_[port.value] = port.name);
    // An output's value takes the output's name, unless it has one already.
    for (const Port& port : graph_.outputs) {
      if (taken_.insert(port.name).second && names_[port.value].empty()) {
        names_[port.value] = port.name;
      }
      output_values_.insert(port.value);
    }
    write_body(graph_, main_);

    std::unordered_set<std::string_view> written;
    for (const Port& port : graph_.outputs) {
      const std::string& name = use(port.value);
      if (written.insert(port.name).second && name != port.name) write_alias(port, name);
      write_port(port, port.name, *main_.add_output());
    }
  }

 private:
  // An output whose value has another name. A scalar constant is simply written again.
  void write_alias(const Port& port, const std::string& source) {
    const std::optional<Tensor>& dense = graph_.values[port.value].constant;
    if (dense && dense->size() == 1 && !initializers_are_inputs_) {
      add_initializer(constant_attribute(port.value, dense), port.name, main_);
    } else {
      write_identity(source, port.name, *main_.add_node());
    }
  }

  std::string unique_name(const std::string& wanted) {
    std::string name = wanted;
    while (name.empty() || !taken_.insert(name).second) name = text_of(wanted, "_", ++suffix_);
    return name;
  }

  const std::string& name_of(ValueId id) {
    if (names_[id].empty()) names_[id] = unique_name(graph_.values[id].name);
    return names_[id];
  }

  // The name by which a node reads a value. A constant is written when it is first read.
  const std::string& use(ValueId id) {
    const Value& value = graph_.values[id];
    if (!is_written_[id] && (value.constant || value.initializer)) write_constant(id);
    return name_of(id);
  }

  AttributeProto constant_attribute(ValueId id, const std::optional<Tensor>& dense) const {
    AttributeProto holder;
    if (const auto& opaque = graph_.values[id].initializer) {
      write_opaque(*opaque, holder, payloads_);
    } else {
      write_attribute({.value = *dense}, holder, payloads_);
      holder.mutable_t()->MergeFromString(graph_.values[id].opaque_notes);
    }
    return holder;
  }

  void add_initializer(AttributeProto holder, const std::string& name, onnx::GraphProto& proto) {
    if (holder.has_sparse_tensor()) {
      holder.mutable_sparse_tensor()->mutable_values()->set_name(name);
      *proto.add_sparse_initializer() = std::move(*holder.mutable_sparse_tensor());
    } else {
      holder.mutable_t()->set_name(name);
      *proto.add_initializer() = std::move(*holder.mutable_t());
    }
  }

  void write_constant(ValueId id) {
    is_written_[id] = true;
    const std::optional<Tensor>& dense = graph_.values[id].constant;
    AttributeProto holder = constant_attribute(id, dense);
    // A node spares the interface a new input, but before opset 9 it holds only floats. It is also
    // the only way to say that a sparse tensor is read as a dense one.
    const bool fits_node = graph_.opset >= 9 || !dense || is_float(dense->dtype());
    const bool is_sparse = holder.has_sparse_tensor();
    if (is_sparse ? holder.name() != kSparseInitializer : initializers_are_inputs_ && fits_node) {
      holder.set_name(is_sparse ? "sparse_value" : "value");
      onnx::NodeProto& node = *main_.add_node();
      node.set_op_type("Constant");
      node.add_output(name_of(id));
      *node.add_attribute() = std::move(holder);
      return;
    }
    add_initializer(std::move(holder), name_of(id), main_);
    if (initializers_are_inputs_ && !is_sparse) {
      Shape shape;
      for (const int64_t extent : dense->shape()) shape.push_back({extent});
      write_port({.type = {dense->dtype(), shape}}, name_of(id), *main_.add_input());
    }
  }

  void write_body(const Block& block, onnx::GraphProto& proto) {
    if (proto.name().empty()) proto.set_name("graph");
    for (const Port& port : block.inputs) {
      const Value& value = graph_.values[port.value];
      write_port(port, name_of(port.value), *proto.add_input());
      is_written_[port.value] = true;
      const auto& dense = port.default_value ? port.default_value : value.constant;
      if (dense || value.initializer) {
        add_initializer(constant_attribute(port.value, dense), name_of(port.value), proto);
      }
    }
    for (const Node& node : block.nodes) {
      // Built aside, so that the Constant nodes that it needs come first.
      onnx::NodeProto written = write_node(node);
      *proto.add_node() = std::move(written);
      for (const ValueId id : node.outputs) {
        if (id != kAbsent && !output_values_.contains(id)) write_value_info(id, proto);
      }
    }
  }

  void write_value_info(ValueId id, onnx::GraphProto& proto) {
    const Value& value = graph_.values[id];
    if (!value.type.dtype && value.opaque_info.empty()) return;
    write_port({.type = value.type, .opaque = {value.opaque_info}}, name_of(id),
               *proto.add_value_info());
  }

  // Each output of a subgraph should be a value of its own, made by one of its nodes. One that was
  // written otherwise stays so, as an Identity may not take its type at this opset.
  void write_subgraph(const Block& block, onnx::GraphProto& proto) {
    proto.ParseFromString(block.opaque.fields);
    for (const Port& port : block.outputs) output_values_.insert(port.value);
    write_body(block, proto);

    std::unordered_set<ValueId> local;
    for (const Node& node : block.nodes) local.insert(node.outputs.begin(), node.outputs.end());
    for (const Port& port : block.outputs) {
      std::string name = use(port.value);
      const bool is_as_written = port.name == graph_.values[port.value].name && !port.type.dtype;
      if (local.erase(port.value) == 0 && !is_as_written) {
        const std::string source = std::exchange(name, unique_name(port.name));
        write_identity(source, name, *proto.add_node());
      }
      write_port(port, name, *proto.add_output());
    }
  }

  onnx::NodeProto write_node(const Node& node) {
    onnx::NodeProto proto;
    proto.ParseFromString(node.opaque);
    std::unordered_map<std::string, std::string> docs;
    for (const auto& noted : proto.attribute()) docs[noted.name()] = noted.doc_string();
    proto.clear_attribute();
    // Inlining can repeat a name, which ONNX Runtime refuses.
    if (!node_names_.insert(proto.name()).second) proto.clear_name();
    proto.set_op_type(node.op_type);
    if (!node.domain.empty()) proto.set_domain(node.domain);
    for (const ValueId id : node.inputs) proto.add_input(id == kAbsent ? "" : use(id));
    for (const ValueId id : node.outputs) proto.add_output(id == kAbsent ? "" : name_of(id));
    for (const Attribute& attribute : node.attributes) {
      AttributeProto& written = *proto.add_attribute();
      write_attribute(attribute, written, payloads_);
      if (docs.contains(attribute.name)) written.set_doc_string(docs[attribute.name]);
      if (const auto* block = std::get_if<Block>(&attribute.value)) {
        written.set_type(AttributeProto::GRAPH);
        write_subgraph(*block, *written.mutable_g());
      } else if (const auto* blocks = std::get_if<std::vector<Block>>(&attribute.value)) {
        written.set_type(AttributeProto::GRAPHS);
        for (const Block& body : *blocks) write_subgraph(body, *written.add_graphs());
      }
    }
    return proto;
  }

  const Graph& graph_;
  Payloads* const payloads_;
  onnx::GraphProto& main_;
  const bool initializers_are_inputs_;
  std::vector<std::string> names_;  // By ValueId, as is_written_.
  std::vector<bool> is_written_;
  std::unordered_set<ValueId> output_values_;
  std::unordered_set<std::string> taken_;
  std::unordered_set<std::string> node_names_;
  int64_t suffix_ = 0;
};

}  // namespace

void write_attribute(const Attribute& attribute, AttributeProto& proto, Payloads* payloads) {
  const auto& value = attribute.value;
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    proto.set_type(AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&value)) {
    proto.set_type(AttributeProto::FLOAT);
    proto.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    proto.set_type(AttributeProto::STRING);
    proto.set_s(*text);
  } else if (const auto* integers = std::get_if<Dims>(&value)) {
    proto.set_type(AttributeProto::INTS);
    proto.mutable_ints()->Assign(integers->begin(), integers->end());
  } else if (const auto* reals = std::get_if<std::vector<float>>(&value)) {
    proto.set_type(AttributeProto::FLOATS);
    proto.mutable_floats()->Assign(reals->begin(), reals->end());
  } else if (const auto* tensor = std::get_if<Tensor>(&value)) {
    proto.set_type(AttributeProto::TENSOR);
    write_tensor(*tensor, *proto.mutable_t(), payloads);
  } else if (const auto* opaque = std::get_if<Opaque>(&value)) {
    write_opaque(*opaque, proto, payloads);
  }
  proto.set_name(attribute.name);
}

onnx::ModelProto export_model(const Graph& graph, Payloads* payloads) {
  onnx::ModelProto model;
  model.ParseFromString(graph.opaque.fields);
  if (!model.has_ir_version()) model.set_ir_version(onnx::IR_VERSION);
  Exporter(graph, model, payloads).write_main();

  const auto is_standard = [](const auto& item) { return canonical_domain(item.domain()).empty(); };
  if (std::ranges::none_of(model.opset_import(), is_standard) &&
      std::ranges::any_of(model.graph().node(), is_standard)) {
    model.add_opset_import()->set_version(graph.opset);
  }
  return model;
}

onnx::NodeProto numbered_node(const Node& node) {
  onnx::NodeProto proto;
  proto.set_op_type(node.op_type);
  for (const ValueId id : node.inputs) proto.add_input(id == kAbsent ? "" : std::to_string(id));
  for (const ValueId id : node.outputs) proto.add_output(id == kAbsent ? "" : std::to_string(id));
  for (const Attribute& one : node.attributes) write_attribute(one, *proto.add_attribute());
  return proto;
}

}  // namespace halcast
