#pragma once

#include "graph/ir/graph.hpp"
#include "graph/onnx/files.hpp"
#include "graph/onnx/payloads.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

struct ImportOptions {
  const Payloads* payloads = nullptr;  // Those that the model's tensors refer to.
  bool keep_calls = false;             // Of the model's own functions.
};

void check_has_graph(const onnx::ModelProto& model);

// Sorts nodes, resolves names, inlines the model's own functions and turns Constant nodes into
// constants. It consults no op schema: building their registry takes longer than loading a small
// model.
Graph import_model(onnx::ModelProto model, ExternalFiles files, const ImportOptions& options = {});

}  // namespace halcast
