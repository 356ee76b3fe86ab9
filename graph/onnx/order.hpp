#pragma once

#include "onnx/onnx_pb.h"

namespace halcast {

// Puts each node after those that it reads from, also through its subgraphs. Nodes that are in such
// an order stay in it. Throws Error on a cycle.
void sort_nodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes);

}  // namespace halcast
