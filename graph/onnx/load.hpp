// Reads ONNX models and tensors. All of these throw Error on a broken or hostile file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "graph/ir/graph.hpp"
#include "halcast/tensor.hpp"

namespace halcast {

// Binary or ONNX text, told apart by content. External data must lie inside the model's folder.
Graph load_model(const std::filesystem::path& path);
// The same from memory, where external data is refused. The graph does not refer to `bytes`.
Graph parse_model(std::string_view bytes);
// Binary ONNX that holds all of its data, which parse_model reads back.
std::string serialize_model(const Graph& graph);

// A serialised TensorProto, as in a .pb file.
Tensor load_tensor_proto(const std::filesystem::path& path);

}  // namespace halcast
