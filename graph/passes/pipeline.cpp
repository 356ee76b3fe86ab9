#include "graph/passes/pipeline.hpp"

#include "graph/passes/remove_dead_nodes.hpp"

namespace halcast {

RewriteCounts simplify(Graph& graph, const SimplifyOptions& /*options*/) {
  return {{"remove_dead_nodes", remove_dead_nodes(graph)}};
}

}  // namespace halcast
