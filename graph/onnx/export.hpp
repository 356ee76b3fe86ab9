#pragma once

#include "graph/ir/graph.hpp"
#include "graph/onnx/payloads.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// Values keep their names where those are unique. Constants that are read, from however deep a
// subgraph, become initializers of the main graph. Their bytes are attached to `payloads`, if any.
onnx::ModelProto export_model(const Graph& graph, Payloads* payloads = nullptr);

// For any attribute but a subgraph.
void write_attribute(const Attribute& attribute, onnx::AttributeProto& proto,
                     Payloads* payloads = nullptr);

// For ONNX's schemas to look at: a node without subgraphs, whose values are named by their ids.
onnx::NodeProto numbered_node(const Node& node);

}  // namespace halcast
