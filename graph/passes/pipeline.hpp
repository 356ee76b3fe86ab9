// Rewrites a graph into a simpler one that is still valid ONNX and gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/graph.hpp"

namespace halcast {

// The types of a node's outputs, given those of its inputs, for ops that halcast has no rule for.
using ForeignInference =
    std::function<std::vector<Type>(const Graph&, const Node&, const std::vector<Type>& inputs)>;

// The defaults suit a session, which checks only its inputs' dtypes, ranks and fixed extents.
struct SimplifyOptions {
  // Input dimensions that share one of these names are taken to be equal.
  std::set<std::string> equal_dims;
  // Integer back ends match the pairs of QuantizeLinear and DequantizeLinear around each op.
  bool keep_quantizers = false;
  // Folding makes no constant that is larger than both this and the constants that it replaces.
  size_t fold_limit_bytes = 1024;
  std::vector<std::string> skipped_passes;
  ForeignInference infer_foreign;
};

// How often each pass fired.
using RewriteCounts = std::map<std::string_view, int64_t>;

// Ports keep their names and order; outputs may come to refer to other values. A node that would
// fail is left in place, so that it fails only if it is run.
RewriteCounts simplify(Graph& graph, const SimplifyOptions& options = {});

}  // namespace halcast
