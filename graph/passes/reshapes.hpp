// What the passes over Reshape and its relatives share.
#pragma once

#include "graph/passes/rewriter.hpp"

namespace halcast::passes {

// Whether the node only gives its input another shape, and is sure to succeed.
bool is_sure_reshape(Rewriter& rewriter, const Node& node);

// Makes the node a Reshape of `source` with a constant target, if there is one that gives `shape`
// whatever the unknown extents are, 0 included.
bool become_reshape(Rewriter& rewriter, Node& node, ValueId source, const symbolic::Exprs& shape);

}  // namespace halcast::passes
