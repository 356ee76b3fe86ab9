// What halcast lacks to run a node or a graph, as far as can be told before any shape is known.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/ir/graph.hpp"

namespace halcast {

// Whether halcast has the op, in the mode and for the result dtype that its attributes ask for.
bool is_supported(const Node& node);

// What halcast lacks to run the node itself, if anything.
std::optional<std::string> obstacle(const Node& node);

// Each op, mode and type in the graph and its subgraphs that halcast lacks, once, in order.
std::vector<std::string> list_unsupported(const Graph& graph);

// Throws an Error that names them all, if there are any.
void check_supported(const Graph& graph);

}  // namespace halcast
