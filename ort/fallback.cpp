#include "ort/fallback.hpp"

#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/ops/call.hpp"
#include "runtime/shape.hpp"

namespace halcast::ort {
namespace {

ONNXTensorElementDataType code_of(DType dtype) {
  return static_cast<ONNXTensorElementDataType>(onnx_code_of(dtype));
}

std::string name_of(ValueId id) { return id == kAbsent ? "" : std::to_string(id); }

std::vector<std::string> names_of(std::span<const ValueId> values) {
  std::vector<std::string> names;
  for (const ValueId id : values) names.push_back(name_of(id));
  return names;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

std::vector<ValueId> values_of(const std::vector<Port>& ports) {
  std::vector<ValueId> values;
  for (const Port& port : ports) values.push_back(port.value);
  return values;
}

// With dtypes, but no shapes.
std::vector<Ort::ValueInfo> infos_of(const Graph& graph, std::span<const ValueId> values) {
  std::vector<Ort::ValueInfo> infos;
  for (const ValueId id : values) {
    OrtTensorTypeAndShapeInfo* bare = nullptr;
    Ort::ThrowOnError(Ort::GetApi().CreateTensorTypeAndShapeInfo(&bare));
    const Ort::TensorTypeAndShapeInfo tensor(bare);
    Ort::ThrowOnError(
        Ort::GetApi().SetTensorElementType(bare, code_of(*graph.values[id].type.dtype)));
    infos.emplace_back(name_of(id), Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  }
  return infos;
}

Ort::Node convert(const Node& node) {
  std::vector<Ort::OpAttr> attributes;
  for (const auto& [name, value] : node.attributes) {
    const auto add = [&](const void* data, size_t count, OrtOpAttrType type) {
      attributes.emplace_back(name.c_str(), data, static_cast<int>(count), type);
    };
    if (name == ops::kHoldsResult) continue;
    if (const auto* one = std::get_if<int64_t>(&value)) add(one, 1, ORT_OP_ATTR_INT);
    if (const auto* one = std::get_if<float>(&value)) add(one, 1, ORT_OP_ATTR_FLOAT);
    if (const auto* text = std::get_if<std::string>(&value)) {
      add(text->c_str(), text->size(), ORT_OP_ATTR_STRING);
    }
    if (const auto* list = std::get_if<Dims>(&value)) {
      add(list->data(), list->size(), ORT_OP_ATTR_INTS);
    }
  }
  return {node.op_type, "", "", names_of(node.inputs), names_of(node.outputs), attributes};
}

// ONNX Runtime's API cannot make an attribute that is a tensor, and only this op has one.
void expand_constants_of_shape(Graph& graph) {
  for (Node& node : graph.nodes) {
    const Tensor* value = node.is("ConstantOfShape") ? node.get_if<Tensor>("value") : nullptr;
    if (value == nullptr || value->size() != 1) continue;
    const ValueId fill = graph.add_constant(tensor_of(value->dtype(), {}, value->data()));
    graph.values[fill].type.dtype = value->dtype();
    node = {.op_type = "Expand", .inputs = {fill, node.input(0)}, .outputs = node.outputs};
  }
}

}  // namespace

void Fallback::open() {
  expand_constants_of_shape(graph_);
  fed_ = values_of(graph_.inputs);
  for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
    if (graph_.constant(id) != nullptr) fed_.push_back(id);
  }
  std::vector<Ort::ValueInfo> inputs = infos_of(graph_, fed_);
  std::vector<Ort::ValueInfo> outputs = infos_of(graph_, values_of(graph_.outputs));
  Ort::Graph graph;
  graph.SetInputs(inputs);
  graph.SetOutputs(outputs);
  for (const Node& node : graph_.nodes) {
    Ort::Node converted = convert(node);
    graph.AddNode(converted);
  }
  Ort::Model model({{"", static_cast<int>(graph_.opset)}});
  model.AddGraph(graph);

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL).DisableCpuMemArena();
  options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
  env_ = Ort::Env();  // The process has only one, which this shares.
  session_ = Ort::Session(env_, model, options);
}

std::optional<std::vector<Ort::Value>> Fallback::run(std::span<const TensorView> inputs) try {
  std::call_once(opened_, &Fallback::open, this);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::vector<Ort::Value> feeds;
  for (const ValueId id : fed_) {
    const TensorView view =
        feeds.size() < inputs.size() ? inputs[feeds.size()] : graph_.constant(id)->view();
    feeds.push_back(
        Ort::Value::CreateTensor(memory, view.data, element_count(view.shape) * size_of(view.dtype),
                                 view.shape.data(), view.shape.size(), code_of(view.dtype)));
  }
  const std::vector<std::string> fed = names_of(fed_);
  const std::vector<std::string> wanted = names_of(values_of(graph_.outputs));
  return session_.Run(Ort::RunOptions().SetRunLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL),
                      pointers_to(fed).data(), feeds.data(), feeds.size(),
                      pointers_to(wanted).data(), wanted.size());
} catch (const Ort::Exception&) {
  return std::nullopt;
}

}  // namespace halcast::ort
