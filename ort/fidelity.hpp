// Where halcast could give another answer than the CPU provider, which the plug-in never may.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/ir/graph.hpp"
#include "ort/links.hpp"

namespace halcast::ort {

// Whether the node, lowered in ONNX Runtime's dialect, matches the CPU provider on every input.
bool matches_cpu_provider(const Graph& graph, const Node& node);

// The CPU provider has few kernels for 16-bit floats, and holds them in float32 from node to node.
// A region's inputs and outputs have their declared dtypes, so cutting a *stretch*, a set of nodes
// that pass such values to each other, would round them. This gives the stretches of the graph.
std::vector<std::vector<size_t>> half_stretches(const Graph& graph, const Links& links);

// The CPU provider does not round at a Cast to 16 bits either, unless only Casts and a few
// other ops read the result. This marks the others with kHoldsResult.
void hold_cast_results(Graph& graph);

}  // namespace halcast::ort
