#include "graph/onnx/extras.hpp"

#include <algorithm>

#include "graph/ir/graph.hpp"

namespace halcast {
namespace {

bool is_annotated(const auto& proto) {
  return !proto.doc_string().empty() || !proto.metadata_props().empty();
}

template <typename Proto>
void copy_annotations(const Proto& from, Proto& to) {
  if (from.has_name()) to.set_name(from.name());
  if (from.has_doc_string()) to.set_doc_string(from.doc_string());
  *to.mutable_metadata_props() = from.metadata_props();
}

bool exceeds_ir(const onnx::TypeProto& type) {
  const auto& tensor = type.tensor_type();
  return !dtype_from_onnx(tensor.elem_type()) || type.has_denotation() ||
         std::ranges::any_of(tensor.shape().dim(),
                             &onnx::TensorShapeProto_Dimension::has_denotation);
}

}  // namespace

std::string extras_of(const onnx::NodeProto& node) {
  onnx::NodeProto extras;
  copy_annotations(node, extras);
  if (node.has_overload()) extras.set_overload(node.overload());
  *extras.mutable_device_configurations() = node.device_configurations();
  for (const auto& attribute : node.attribute()) {
    if (attribute.doc_string().empty()) continue;
    auto& noted = *extras.add_attribute();
    noted.set_name(attribute.name());
    noted.set_doc_string(attribute.doc_string());
  }
  return extras.SerializeAsString();
}

std::string extras_of(const onnx::GraphProto& graph) {
  onnx::GraphProto extras;
  copy_annotations(graph, extras);
  *extras.mutable_quantization_annotation() = graph.quantization_annotation();
  return extras.SerializeAsString();
}

std::string extras_of(const onnx::TensorProto& tensor) {
  onnx::TensorProto extras;
  if (is_annotated(tensor)) copy_annotations(tensor, extras);
  return extras.SerializeAsString();
}

std::string extras_of(const onnx::ValueInfoProto& info) {
  return is_annotated(info) || exceeds_ir(info.type()) ? info.SerializeAsString() : "";
}

}  // namespace halcast
