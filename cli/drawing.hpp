// Drawings in Graphviz's language.
#pragma once

#include <string>

#include "graph/session/explain.hpp"

namespace halcast::cli {

// A box for each region, joined through the memory that they read and write.
std::string draw_regions(const Explanation& explanation);

// A box for each node of the main graph, with those that halcast cannot run in red.
std::string draw_nodes(const Graph& graph);

}  // namespace halcast::cli
