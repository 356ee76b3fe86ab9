#include "graph/onnx/import.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/ir/domain.hpp"
#include "graph/onnx/extras.hpp"
#include "graph/onnx/functions.hpp"
#include "graph/onnx/order.hpp"
#include "graph/onnx/tensors.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

using onnx::AttributeProto;
template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// Of subgraphs and function calls together. Every walk over a graph recurses this deep at most.
constexpr int kMaxDepth = 64;
// Functions that each call the next one twice grow exponentially when inlined.
constexpr size_t kMaxInlinedBytes = size_t{256} << 20;

struct Scope;

// An attribute, and the scope in which a graph inside it looks up names.
struct BoundAttribute {
  AttributeProto* proto;
  const Scope* scope;
};

struct Call {
  const onnx::FunctionProto* function;
  const Call* caller;
  std::string name;
  std::unordered_map<std::string_view, BoundAttribute> attributes;
};

struct Scope {
  const Scope* parent = nullptr;
  const Call* call = nullptr;  // Null outside functions.
  std::unordered_map<std::string_view, ValueId> names;

  void bind(const std::string& name, ValueId id) {
    if (!names.emplace(name, id).second) {
      fail(ErrorKind::Invalid, "the value \"", name, "\" is defined twice");
    }
  }

  ValueId find(const std::string& name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) {
        return found->second;
      }
    }
    fail(ErrorKind::Invalid, "the value \"", name, "\" is not defined");
  }

  // Follows a reference to an attribute of the call, which the caller may have left out.
  std::optional<BoundAttribute> resolve(AttributeProto& attribute) const {
    if (call == nullptr || attribute.ref_attr_name().empty()) return {{&attribute, this}};
    const auto found = call->attributes.find(attribute.ref_attr_name());
    return found == call->attributes.end() ? std::nullopt : std::optional(found->second);
  }
};

// The tensor that a Constant node's attribute stands for, unless it is of a foreign dtype.
std::optional<Tensor> constant_of(const Attribute& attribute) {
  const auto& value = attribute.value;
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  if (const auto* one = std::get_if<int64_t>(&value)) return tensor_of(DType::Int64, {}, one);
  if (const auto* one = std::get_if<float>(&value)) return tensor_of(DType::Float32, {}, one);
  if (const auto* list = std::get_if<Dims>(&value)) return int64_list(*list);
  if (const auto* list = std::get_if<std::vector<float>>(&value)) {
    return tensor_of(DType::Float32, {std::ssize(*list)}, list->data());
  }
  return std::nullopt;
}

int64_t opset_of(const onnx::ModelProto& model) {
  if (model.opset_import().empty()) {
    fail(ErrorKind::Invalid, "the model imports no opset: it is truncated, or lacks opset_import");
  }
  for (const auto& opset : model.opset_import()) {
    if (!canonical_domain(opset.domain()).empty()) continue;
    if (opset.version() < 1 || opset.version() > kNewestOpset) {
      fail(ErrorKind::Unsupported, "the model has opset ", opset.version(),
           ", and the newest that halcast knows is ", kNewestOpset, "; export it for that one");
    }
    return opset.version();
  }
  return kNewestOpset;
}

class Importer {
 public:
  Importer(onnx::ModelProto& model, ExternalFiles files, const ImportOptions& options, Graph& graph)
      : functions_(model),
        sources_{std::move(files), options.payloads},
        keep_calls_(options.keep_calls),
        graph_(graph),
        inputs_have_defaults_(model.ir_version() >= 4) {}

  Block import_block(onnx::GraphProto& proto, const Scope* outer) {
    Scope scope{outer, outer != nullptr ? outer->call : nullptr};
    Block block;
    block.opaque.fields = extras_of(proto);
    for (auto& tensor : *proto.mutable_initializer()) import_initializer(tensor, scope);
    for (auto& tensor : *proto.mutable_sparse_initializer()) import_initializer(tensor, scope);
    import_inputs(proto.input(), scope, block);
    import_nodes(*proto.mutable_node(), scope, block);
    for (const auto& output : proto.output()) {
      block.outputs.push_back(import_port(output, scope.find(output.name()), scope));
    }
    for (const auto& info : proto.value_info()) {
      const auto found = scope.names.find(info.name());
      if (found == scope.names.end() || found->second == kAbsent) continue;
      Value& value = graph_.values[found->second];
      value.type = read_type(info.type());
      value.opaque_info = extras_of(info);
      charge(scope, value.opaque_info.size());
    }
    charge(scope, block.opaque.fields.size());
    return block;
  }

  bool has_inlined() const { return has_inlined_; }

 private:
  void charge(const Scope& scope, size_t bytes) {
    if (scope.call != nullptr && (inlined_bytes_ += bytes) > kMaxInlinedBytes) {
      fail(ErrorKind::Memory, "inlining the model's functions takes more than ",
           kMaxInlinedBytes >> 20, " MiB");
    }
  }

  ValueId define(const std::string& name, Scope& scope, Value value = {}) {
    if (name.empty()) return kAbsent;
    charge(scope, sizeof(Value) + name.size());
    const ValueId id = graph_.add_value();
    graph_.values[id] = std::move(value);
    graph_.values[id].name = name;
    scope.bind(name, id);
    return id;
  }

  // A tensor is taken out of its message once, but a function's body may be imported many times.
  template <typename Proto>
  const Value& import_tensor(Proto& proto) {
    const auto [entry, is_new] = tensors_.try_emplace(&proto);
    if (is_new) entry->second = take_value(proto);
    return entry->second;
  }

  Value take_value(onnx::TensorProto& proto) {
    if (dtype_from_onnx(proto.data_type())) return {.constant = take_tensor(proto, sources_)};
    const Type type{.foreign = onnx_dtype_name(proto.data_type())};
    AttributeProto holder;
    holder.set_type(AttributeProto::TENSOR);
    holder.mutable_t()->Swap(&proto);
    proto.set_name(holder.t().name());
    return {.type = type, .initializer = take_opaque(holder, sources_)};
  }

  // The sparse form is kept beside the dense one, so that an export does not grow.
  Value take_value(onnx::SparseTensorProto& proto) {
    AttributeProto holder;
    holder.set_type(AttributeProto::SPARSE_TENSOR);
    *holder.mutable_sparse_tensor() = proto;
    Value value{.initializer = take_opaque(holder, sources_)};
    if (dtype_from_onnx(proto.values().data_type())) {
      value.constant = take_tensor(proto, sources_);
    } else {
      value.type.foreign = onnx_dtype_name(proto.values().data_type());
    }
    return value;
  }

  static const std::string& name_in(const onnx::TensorProto& proto) { return proto.name(); }
  static const std::string& name_in(const onnx::SparseTensorProto& proto) {
    return proto.values().name();
  }

  template <typename Proto>
  void import_initializer(Proto& proto, Scope& scope) {
    const std::string name = name_in(proto);
    Value value = with_context([&] { return text_of("initializer \"", name, "\""); },
                               [&] { return import_tensor(proto); });
    if constexpr (std::is_same_v<Proto, onnx::SparseTensorProto>) {
      AttributeProto mark;
      mark.set_name(kSparseInitializer);
      mark.AppendToString(&value.initializer->fields);
    } else {
      value.opaque_notes = extras_of(proto);
      charge(scope, value.opaque_notes.size());
    }
    if (value.initializer) charge(scope, value.initializer->fields.size());
    define(name_in(proto), scope, std::move(value));
  }

  Port import_port(const onnx::ValueInfoProto& proto, ValueId id, const Scope& scope) {
    if (id == kAbsent) fail(ErrorKind::Invalid, "an input or output of a graph has no value");
    Port port{proto.name(), id, read_type(proto.type()), {}, {proto.SerializeAsString()}};
    charge(scope, sizeof(Port) + port.opaque.fields.size());
    return port;
  }

  void import_inputs(const Repeated<onnx::ValueInfoProto>& inputs, Scope& scope, Block& block) {
    Scope listed;
    for (const auto& input : inputs) {
      const auto initializer = scope.names.find(input.name());
      const ValueId id =
          initializer == scope.names.end() ? define(input.name(), scope) : initializer->second;
      listed.bind(input.name(), id);
      Port& port = block.inputs.emplace_back(import_port(input, id, scope));
      if (inputs_have_defaults_) port.default_value = std::exchange(graph_.values[id].constant, {});
    }
  }

  void import_nodes(Repeated<onnx::NodeProto>& nodes, Scope& scope, Block& block) {
    if (++depth_ > kMaxDepth) {
      fail(ErrorKind::Invalid, "subgraphs and functions nest more than ", kMaxDepth, " deep");
    }
    sort_nodes(nodes);
    for (auto& proto : nodes) {
      Node node{proto.name().empty() && !proto.output().empty() ? proto.output(0) : proto.name(),
                proto.op_type(), std::string(canonical_domain(proto.domain()))};
      if (scope.call != nullptr) node.name = text_of(scope.call->name, "/", node.name);
      charge(scope, sizeof(Node) + node.name.size() + node.op_type.size() + node.domain.size());
      if (onnx::FunctionProto* function = keep_calls_ ? nullptr : functions_.find(proto)) {
        inline_call(proto, node, *function, scope, block);
      } else if (with_context([&] { return describe(node); },
                              [&] { return import_node(proto, scope, node); })) {
        block.nodes.push_back(std::move(node));
      }
    }
    --depth_;
  }

  // Returns false for a node that became a constant.
  bool import_node(onnx::NodeProto& proto, Scope& scope, Node& node) {
    if (node.op_type.empty()) fail(ErrorKind::Invalid, "it has no op type");
    charge(scope, sizeof(ValueId) * (proto.input_size() + proto.output_size()));
    for (const auto& name : proto.input()) {
      node.inputs.push_back(name.empty() ? kAbsent : scope.find(name));
    }
    const Value* tensor = nullptr;
    for (auto& attribute : *proto.mutable_attribute()) {
      charge(scope, sizeof(Attribute) + attribute.name().size());
      if (const auto bound = scope.resolve(attribute)) {
        node.attributes.push_back({attribute.name()});
        tensor = import_attribute(*bound, node.attributes.back());
        charge(scope, bound->proto->ByteSizeLong());
      }
    }
    if (node.is("Constant") && node.attributes.size() == 1 && proto.output_size() == 1) {
      const Value value =
          tensor != nullptr ? *tensor : Value{.constant = constant_of(node.attributes[0])};
      if (value.constant) {
        define(proto.output(0), scope, value);
        return false;
      }
    }
    for (const auto& name : proto.output()) node.outputs.push_back(define(name, scope));
    node.opaque = extras_of(proto);
    charge(scope, node.opaque.size());
    return true;
  }

  // Also returns the value of an attribute that is a tensor.
  const Value* import_attribute(const BoundAttribute& bound, Attribute& attribute) {
    AttributeProto& proto = *bound.proto;
    auto& value = attribute.value;
    const Value* tensor = nullptr;
    switch (proto.type()) {
      case AttributeProto::INT: value = proto.i(); break;
      case AttributeProto::FLOAT: value = proto.f(); break;
      case AttributeProto::STRING: value = proto.s(); break;
      case AttributeProto::INTS: value = Dims(proto.ints().begin(), proto.ints().end()); break;
      case AttributeProto::FLOATS:
        value = std::vector<float>(proto.floats().begin(), proto.floats().end());
        break;
      case AttributeProto::TENSOR: tensor = &import_tensor(*proto.mutable_t()); break;
      case AttributeProto::SPARSE_TENSOR:
        tensor = &import_tensor(*proto.mutable_sparse_tensor());
        break;
      case AttributeProto::GRAPH: value = import_block(*proto.mutable_g(), bound.scope); break;
      case AttributeProto::GRAPHS: {
        auto& blocks = value.emplace<std::vector<Block>>();
        for (auto& body : *proto.mutable_graphs())
          blocks.push_back(import_block(body, bound.scope));
        break;
      }
      default: value = Opaque{proto.SerializeAsString()};
    }
    if (tensor != nullptr && tensor->initializer) {
      charge(*bound.scope, tensor->initializer->fields.size());
      value = *tensor->initializer;
    } else if (tensor != nullptr) {
      value = *tensor->constant;
    }
    return tensor;
  }

  void inline_call(onnx::NodeProto& proto, const Node& node, onnx::FunctionProto& function,
                   Scope& scope, Block& block) {
    check_call(proto, node, function, scope);
    has_inlined_ = true;
    charge(scope, sizeof(Attribute) * (function.input_size() + proto.output_size() +
                                       function.attribute_proto_size() + proto.attribute_size()));
    Call call{&function, scope.call, node.name};
    Scope body{.call = &call};
    for (auto& attribute : *proto.mutable_attribute()) {
      if (const auto bound = scope.resolve(attribute)) call.attributes[attribute.name()] = *bound;
    }
    for (auto& fallback : *function.mutable_attribute_proto()) {
      call.attributes.emplace(fallback.name(), BoundAttribute{&fallback, &body});
    }
    for (int at = 0; at < function.input_size(); ++at) {
      const bool is_given = at < proto.input_size() && !proto.input(at).empty();
      body.bind(function.input(at), is_given ? scope.find(proto.input(at)) : kAbsent);
    }
    import_nodes(*function.mutable_node(), body, block);
    for (int at = 0; at < proto.output_size(); ++at) {
      if (!proto.output(at).empty()) scope.bind(proto.output(at), body.find(function.output(at)));
    }
  }

  static void check_call(const onnx::NodeProto& proto, const Node& node,
                         const onnx::FunctionProto& function, const Scope& scope) {
    for (const Call* call = scope.call; call != nullptr; call = call->caller) {
      if (call->function == &function) {
        fail(ErrorKind::Invalid, describe(node), ": the function is recursive, which ONNX forbids");
      }
    }
    if (proto.input_size() > function.input_size() ||
        proto.output_size() > function.output_size()) {
      fail(ErrorKind::Invalid, describe(node), ": it has ", proto.input_size(), " inputs and ",
           proto.output_size(), " outputs, but its function has ", function.input_size(), " and ",
           function.output_size());
    }
  }

  const Functions functions_;
  DataSources sources_;
  const bool keep_calls_;
  Graph& graph_;
  const bool inputs_have_defaults_;
  std::unordered_map<const void*, Value> tensors_;
  bool has_inlined_ = false;
  int depth_ = 0;
  size_t inlined_bytes_ = 0;
};

}  // namespace

void check_has_graph(const onnx::ModelProto& model) {
  if (!model.has_graph()) {
    fail(ErrorKind::Invalid, "the model has no graph: it is truncated, or is not an ONNX model");
  }
}

Graph import_model(onnx::ModelProto model, ExternalFiles files, const ImportOptions& options) {
  check_has_graph(model);
  Graph graph;
  Importer importer(model, std::move(files), options, graph);
  graph.opset = opset_of(model);
  static_cast<Block&>(graph) = importer.import_block(*model.mutable_graph(), nullptr);

  if (importer.has_inlined()) model.clear_functions();
  // The main block's opaque fields are those of the whole model.
  model.mutable_graph()->ParseFromString(graph.opaque.fields);
  graph.opaque.fields = model.SerializeAsString();
  return graph;
}

}  // namespace halcast
