#pragma once

#include "graph/passes/pipeline.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// ONNX's own shape inference, one node at a time, at the opsets that `model` imports.
ForeignInference onnx_inference(const onnx::ModelProto& model);

}  // namespace halcast
