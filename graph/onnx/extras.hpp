// What a graph or node says beyond the Graph IR. It travels in their opaque fields.
#pragma once

#include <string>
#include <unordered_map>

#include "onnx/onnx_pb.h"

namespace halcast {

// Marks the holder of a sparse tensor that was an initializer, and not a Constant node.
inline constexpr const char* kSparseInitializer = "sparse_initializer";

// Serialised messages of the same kind. Attributes, initializers and value_info appear only if they
// have something extra, such as a doc string, and then without their data.
std::string extras_of(const onnx::NodeProto& node);
std::string extras_of(const onnx::GraphProto& graph);

// The extras of values, by name.
struct ValueExtras {
  std::unordered_map<std::string, onnx::TensorProto> initializers;
  std::unordered_map<std::string, onnx::ValueInfoProto> infos;

  // Moves them out of what extras_of gave.
  void take_from(onnx::GraphProto& extras);
};

}  // namespace halcast
