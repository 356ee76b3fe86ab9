// Tensors and types, to and from ONNX's messages.
#pragma once

#include "graph/graph.hpp"
#include "graph/onnx/files.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// These move the elements out of the message, so that they are held once.
Tensor take_tensor(onnx::TensorProto& proto, ExternalFiles& files);
Tensor take_tensor(onnx::SparseTensorProto& proto, ExternalFiles& files);

// Any attribute as it is, with its tensor's raw or external bytes as the payload.
Opaque take_opaque(onnx::AttributeProto& proto, ExternalFiles& files);
void write_opaque(const Opaque& opaque, onnx::AttributeProto& proto);

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto);

Type read_type(const onnx::TypeProto& proto);
// Needs a dtype.
void write_type(const Type& type, onnx::TypeProto& proto);

}  // namespace halcast
