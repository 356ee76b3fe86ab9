// How a graph's nodes are connected. Nodes go by their places in Graph::nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "graph/ir/graph.hpp"

namespace halcast::ort {

// Which nodes write and read each value.
struct Links {
  static constexpr size_t kOutside = SIZE_MAX;  // The graph's caller.

  explicit Links(const Graph& graph)
      : writer(graph.values.size(), kOutside), readers(writer.size()) {
    for (size_t at = 0; at < graph.nodes.size(); ++at) {
      for (const ValueId id : graph.nodes[at].inputs) {
        if (id != kAbsent) readers[id].push_back(at);
      }
      for (const ValueId id : graph.nodes[at].outputs) {
        if (id != kAbsent) writer[id] = at;
      }
    }
    for (const Port& output : graph.outputs) readers[output.value].push_back(kOutside);
  }

  std::vector<size_t> writer;
  std::vector<std::vector<size_t>> readers;
};

// Disjoint sets of nodes (union-find). At first each node is alone.
class Partition {
 public:
  explicit Partition(size_t nodes) : leaders_(nodes) {
    std::iota(leaders_.begin(), leaders_.end(), size_t{0});
  }

  size_t leader_of(size_t node) {
    while (leaders_[node] != node) node = leaders_[node] = leaders_[leaders_[node]];
    return node;
  }
  void join(size_t a, size_t b) { leaders_[leader_of(a)] = leader_of(b); }

 private:
  std::vector<size_t> leaders_;
};

}  // namespace halcast::ort
