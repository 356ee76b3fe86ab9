#pragma once

#include "graph/graph.hpp"
#include "graph/onnx/files.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// Resolves names, inlines the model's own functions and turns Constant nodes into constants. It
// consults no op schema: building their registry takes longer than loading a small model.
Graph import_model(onnx::ModelProto model, ExternalFiles files);

}  // namespace halcast
