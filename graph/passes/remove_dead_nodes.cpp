#include "graph/passes/remove_dead_nodes.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

namespace halcast {
namespace {

int64_t sweep(Block& block, std::vector<bool>& is_live) {
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](ValueId id) { return id >= 0 && is_live[id]; });
  };
  for (const Port& port : block.inputs) is_live[port.value] = true;
  for (const Port& port : block.outputs) is_live[port.value] = true;
  int64_t removed = 0;
  for (Node& node : std::views::reverse(block.nodes)) {
    if (!is_needed(node)) continue;
    for (const ValueId id : node.inputs) {
      if (id != kAbsent) is_live[id] = true;
    }
    for_each_subgraph(node, [&](Block& inner) { removed += sweep(inner, is_live); });
  }
  return removed + static_cast<int64_t>(std::erase_if(block.nodes, std::not_fn(is_needed)));
}

}  // namespace

int64_t remove_dead_nodes(Graph& graph) {
  std::vector<bool> is_live(graph.values.size());
  const int64_t removed = sweep(graph, is_live);
  for (size_t id = 0; id < graph.values.size(); ++id) {
    if (is_live[id]) continue;
    graph.values[id].constant.reset();
    graph.values[id].initializer.reset();
  }
  return removed;
}

}  // namespace halcast
