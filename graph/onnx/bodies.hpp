// Runs an op that has no lowering through the function body that ONNX defines it by.
#pragma once

#include "graph/ir/graph.hpp"

namespace halcast {

// Replaces each node that halcast cannot run by its body, if halcast can run all of that. A graph
// with no such node costs one look at each node.
void expand_function_bodies(Graph& graph);

}  // namespace halcast
