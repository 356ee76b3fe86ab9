// Decides which nodes to take from ONNX Runtime, and which of them run as one.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/ir/graph.hpp"

namespace halcast::ort {

using Group = std::vector<size_t>;  // Places in Graph::nodes, in order.

// With each group as one node, the graph still has no cycle.
std::vector<Group> choose_groups(const Graph& graph);

}  // namespace halcast::ort
