#include "graph/onnx/optimize.hpp"

#include <utility>

#include "graph/onnx/export.hpp"
#include "graph/onnx/import.hpp"
#include "graph/onnx/infer.hpp"
#include "graph/onnx/parse.hpp"
#include "graph/passes/pipeline.hpp"
#include "runtime/fail.hpp"

namespace halcast {

std::string optimize(std::string_view model) {
  onnx::ModelProto proto = parse_model_proto(model);
  if (!proto.training_info().empty()) {
    fail(ErrorKind::Unsupported, "the model has training_info, so its initializers are not ",
         "constant; export it for inference");
  }
  const SimplifyOptions options{.trust_dim_names = true, .infer_foreign = onnx_inference(proto)};
  Graph graph = import_model(std::move(proto), {});
  simplify(graph, options);
  return serialize(export_model(graph));
}

}  // namespace halcast
