// Bytes to and from ONNX's messages.
#pragma once

#include <string>
#include <string_view>

#include "onnx/onnx_pb.h"

namespace halcast {

bool is_text(std::string_view bytes);

// Binary or ONNX text.
onnx::ModelProto parse_model_proto(std::string_view bytes);
onnx::ModelProto parse_binary_model(std::string_view bytes);

onnx::TensorProto parse_tensor_proto(std::string_view bytes);

std::string serialize(const google::protobuf::MessageLite& message);

// These throw Error above the 2 GB that protobuf allows.
void check_message_size(size_t bytes, std::string_view what);
void check_result_size(size_t bytes);

}  // namespace halcast
