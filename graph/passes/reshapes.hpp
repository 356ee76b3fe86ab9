// What the passes over Reshape and its relatives share.
#pragma once

#include <string>

#include "graph/passes/rewriter.hpp"

namespace halcast::passes {

// Whether the node only gives its input another shape, and is sure to succeed.
bool is_sure_reshape(Rewriter& rewriter, const Node& node);

// Makes the node an `op` of `source`, with a list that was an attribute until opset 13.
void become_listed(Rewriter& rewriter, Node& node, std::string op, ValueId source,
                   const std::string& name, const Dims& list);

// Makes the node a Reshape, Unsqueeze or Squeeze of `source` by a constant list, if there is one
// that gives `shape` whatever the unknown extents are, 0 included.
bool become_reshape(Rewriter& rewriter, Node& node, ValueId source, const symbolic::Exprs& shape);

}  // namespace halcast::passes
