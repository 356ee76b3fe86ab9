// Bytes to and from ONNX's messages.
#pragma once

#include <string>
#include <string_view>

#include "onnx/onnx_pb.h"

namespace halcast {

// Binary or ONNX text.
onnx::ModelProto parse_model_proto(std::string_view bytes);

onnx::TensorProto parse_tensor_proto(std::string_view bytes);

std::string serialize(const google::protobuf::MessageLite& message);

}  // namespace halcast
