#include "cli/held_view.hpp"

#include <utility>

#include "graph/ir/graph.hpp"
#include "halcast/session.hpp"

namespace halcast::cli {

Tensor cast_to(DType dtype, const TensorView& view) {
  Graph graph;
  const ValueId x = graph.add_input("x", {view.dtype});
  graph.add_output("y", graph.add_node("Cast", {x}, {{"to", int64_t{onnx_code_of(dtype)}}}));
  return Session(std::move(graph), {.threads = 1}).run(std::span(&view, 1)).front();
}

}  // namespace halcast::cli
