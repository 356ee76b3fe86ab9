#include "graph/onnx/load.hpp"

#include <utility>

#include "graph/onnx/bodies.hpp"
#include "graph/onnx/export.hpp"
#include "graph/onnx/files.hpp"
#include "graph/onnx/import.hpp"
#include "graph/onnx/parse.hpp"
#include "graph/onnx/tensors.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

Graph for_running(Graph graph) {
  // Before IR version 4, every initializer had to be listed as an input, though none could be fed.
  std::erase_if(graph.inputs, [&](const Port& port) { return graph.constant(port.value); });
  expand_function_bodies(graph);
  return graph;
}

}  // namespace

Graph load_model(const std::filesystem::path& path) {
  SharedBytes file = map_file(path);
  return with_context([&] { return path.string(); },
                      [&] {
                        onnx::ModelProto model = parse_model_proto(std::exchange(file, {}).view());
                        return for_running(import_model(std::move(model), ExternalFiles(path)));
                      });
}

Graph parse_model(std::string_view bytes) {
  return for_running(import_model(parse_model_proto(bytes), {}));
}

std::string serialize_model(const Graph& graph) { return serialize(export_model(graph)); }

Tensor load_tensor_proto(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return path.string(); },
                      [&] {
                        onnx::TensorProto proto = parse_tensor_proto(file.view());
                        DataSources sources{ExternalFiles(path)};
                        return take_tensor(proto, sources);
                      });
}

}  // namespace halcast
