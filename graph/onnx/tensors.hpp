// Tensors and types, to and from ONNX's messages.
#pragma once

#include <map>
#include <utility>

#include "graph/ir/graph.hpp"
#include "graph/onnx/files.hpp"
#include "graph/onnx/payloads.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// Where tensors' bytes are, if not in their messages.
struct DataSources {
  ExternalFiles files;
  const Payloads* payloads = nullptr;
  // Of the stretches of `files` that have been read. Tied weights share one.
  std::map<std::pair<const void*, size_t>, SharedBytes> copies;
};

bool is_external(const onnx::TensorProto& proto);
SharedBytes external_bytes(const onnx::TensorProto& proto, ExternalFiles& files);

// These move the elements out of the message, so that they are held once. A payload stays where it
// is even if it is not aligned, unless it is of int64, which passes read as shapes and indices.
Tensor take_tensor(onnx::TensorProto& proto, DataSources& sources);
Tensor take_tensor(onnx::SparseTensorProto& proto, DataSources& sources);

// Any attribute as it is, with its tensor's raw or external bytes as the payload.
Opaque take_opaque(onnx::AttributeProto& proto, DataSources& sources);

// These copy the elements into the message, unless there are `payloads` to attach them to.
void write_opaque(const Opaque& opaque, onnx::AttributeProto& proto, Payloads* payloads = nullptr);
void write_tensor(const Tensor& tensor, onnx::TensorProto& proto, Payloads* payloads = nullptr);

Type read_type(const onnx::TypeProto& proto);
// Needs a dtype.
void write_type(const Type& type, onnx::TypeProto& proto);

}  // namespace halcast
