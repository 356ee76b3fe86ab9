// How far ONNX's shape inference can be relied on. It computes some extents by other formulas than
// runtimes do, and a pass that folded one of those would change what the model does.
#pragma once

#include <span>

#include "graph/ir/graph.hpp"

namespace halcast {

// Makes unknown each inferred extent on which ONNX Runtime may disagree. Ranks and dtypes stay.
void keep_agreed_extents(const Graph& graph, const Node& node, std::span<const Type> inputs,
                         Shape& inferred);

}  // namespace halcast
