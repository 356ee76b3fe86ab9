// Runs a region on the CPU provider, for inputs that halcast refuses. ONNX Runtime takes more than
// the specification allows, such as a repeated axis, and which inputs come is not known at load.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/ir/graph.hpp"
#include "ort/api.hpp"

namespace halcast::ort {

// Safe for any number of runs at once. Its session is made by the first.
class Fallback {
 public:
  explicit Fallback(Graph graph) : graph_(std::move(graph)) {}

  // Returns the region's outputs, or none if the CPU provider refuses the inputs too.
  std::optional<std::vector<Ort::Value>> run(std::span<const TensorView> inputs);

 private:
  void open();

  Graph graph_;
  std::once_flag opened_;
  Ort::Env env_{nullptr};
  Ort::Session session_{nullptr};
  std::vector<ValueId> fed_;  // The graph's inputs, and then its constants.
};

}  // namespace halcast::ort
