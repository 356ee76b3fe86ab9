#include "graph/ops/support.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "graph/ops/row.hpp"

namespace halcast {
namespace {

constexpr std::array<std::string_view, 5> kDTypeAttributes{"to", "dtype", "output_dtype",
                                                           "output_datatype", "precision"};

const int64_t* integer_of(const Attribute* attribute) {
  return attribute != nullptr ? std::get_if<int64_t>(&attribute->value) : nullptr;
}

bool trains(const Node& node) {
  if (!node.is("BatchNormalization")) return false;
  const int64_t* mode = integer_of(node.find("training_mode"));
  return (mode != nullptr && *mode != 0) || node.outputs.size() > 1;
}

}  // namespace

std::optional<std::string> obstacle(const Node& node) {
  if (node.is("If")) return std::nullopt;
  if (node.is("Constant")) return "Constant of an unsupported type";
  if (const ops::Row* row = ops::find_row(node); row == nullptr || !row->runs()) {
    return node.domain.empty() ? node.op_type : text_of(node.domain, ".", node.op_type);
  }
  if (trains(node)) return "BatchNormalization in training mode";
  if (node.is("MeanVarianceNormalization") &&
      (node.find("across_channels") != nullptr || node.find("normalize_variance") != nullptr)) {
    return "MeanVarianceNormalization from before opset 9";
  }
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name == "value" && std::holds_alternative<Opaque>(attribute.value)) {
      return text_of(node.op_type, " of an unsupported type");
    }
    const int64_t* code = integer_of(&attribute);
    if (code != nullptr && *code != 0 && std::ranges::count(kDTypeAttributes, attribute.name) > 0 &&
        !dtype_from_onnx(*code)) {
      return text_of(node.op_type, " to ", onnx_dtype_name(*code));
    }
  }
  return std::nullopt;
}

bool is_supported(const Node& node) { return !obstacle(node); }

std::vector<std::string> list_unsupported(const Graph& graph) {
  std::set<std::string> found;
  const auto check_type = [&](const Type& type) {
    if (!type.foreign.empty()) found.insert("type " + type.foreign);
  };
  const auto check_value = [&](ValueId id) {
    if (id == kAbsent || graph.constant(id) || !graph.values[id].initializer) return;
    const std::string& type = graph.values[id].type.foreign;
    found.insert(type.empty() ? "an initializer of an unsupported type" : "type " + type);
  };
  for (const Port& input : graph.inputs) check_type(input.type);
  for (const Port& output : graph.outputs) {
    check_type(output.type);
    check_value(output.value);
  }
  for_each_node(graph, [&](const Node& node) {
    if (std::optional<std::string> what = obstacle(node)) found.insert(*std::move(what));
    std::ranges::for_each(node.inputs, check_value);
  });
  return {found.begin(), found.end()};
}

void check_supported(const Graph& graph) {
  std::string list;
  for (const std::string& what : list_unsupported(graph)) list += (list.empty() ? "" : ", ") + what;
  if (!list.empty()) fail(ErrorKind::Unsupported, "the model uses what halcast lacks: ", list);
}

}  // namespace halcast
