#pragma once

#include <cstdint>

#include "graph/ir/graph.hpp"

namespace halcast {

// Removes the nodes that no output depends on, and releases the constants that nothing reads.
// Returns the number of nodes removed.
int64_t remove_dead_nodes(Graph& graph);

}  // namespace halcast
