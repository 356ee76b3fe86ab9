// ONNX Runtime's graphs and tensors as halcast's.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/ir/graph.hpp"
#include "halcast/tensor.hpp"
#include "ort/api.hpp"

namespace halcast::ort {

// Throws Error for a dtype that halcast lacks.
TensorView view_of(const OrtValue* tensor);

// A graph to choose from, not to run: it has no inputs, and its nodes are graph.GetNodes() one for
// one. What a subgraph captures is among its node's inputs, and a node that another provider has
// taken is in that provider's domain.
Graph outline_of(Ort::ConstGraph graph);

// The nodes that one fused node stands for. Large constants are inputs, so they are never copied.
struct FusedGraph {
  Graph graph;
  std::vector<size_t> operands;  // For each of the graph's inputs, its place in the fused node's.
};

FusedGraph convert_fused(Ort::ConstGraph graph, Ort::ConstNode fused);

}  // namespace halcast::ort
