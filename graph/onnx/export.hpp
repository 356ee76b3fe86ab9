#pragma once

#include "graph/graph.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// Values keep their names where those are unique. Constants that are read, from however deep a
// subgraph, become initializers of the main graph.
onnx::ModelProto export_model(const Graph& graph);

// For any attribute but a subgraph.
void write_attribute(const Attribute& attribute, onnx::AttributeProto& proto);

}  // namespace halcast
