// What a graph, node or value says beyond the Graph IR. It travels in their opaque fields.
#pragma once

#include <string>

#include "onnx/onnx_pb.h"

namespace halcast {

// Marks the holder of a sparse tensor that was an initializer, and not a Constant node.
inline constexpr const char* kSparseInitializer = "sparse_initializer";

// Serialised messages of the same kind, which are empty if there is nothing to add. A node's
// attributes appear only if they have a doc string, and a tensor is without its data.
std::string extras_of(const onnx::NodeProto& node);
std::string extras_of(const onnx::GraphProto& graph);
std::string extras_of(const onnx::TensorProto& tensor);
std::string extras_of(const onnx::ValueInfoProto& info);

}  // namespace halcast
