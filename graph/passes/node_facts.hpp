// Fills in a table of facts, by ValueId, from rules, declarations and foreign inference.
#pragma once

#include <set>
#include <span>
#include <string>

#include "graph/ir/graph.hpp"
#include "graph/ops/site.hpp"
#include "graph/passes/pipeline.hpp"

namespace halcast::passes {

// Dimensions with one of `names` are equal to all others of that name.
symbolic::Facts declared_facts(const Type& type, symbolic::Symbols& symbols,
                               const std::set<std::string>& names);

void infer_outputs(const Graph& graph, const Node& node, const ForeignInference& infer_foreign,
                   symbolic::Symbols& symbols, std::span<symbolic::Facts> facts);

// Gives the outputs of an If what both of its branches agree on.
void join_branches(const Node& node, symbolic::Symbols& symbols, std::span<symbolic::Facts> facts);

// Gives the outputs of a Loop or Scan the dtypes of its body's outputs.
void take_body_dtypes(const Node& node, std::span<symbolic::Facts> facts);

}  // namespace halcast::passes
