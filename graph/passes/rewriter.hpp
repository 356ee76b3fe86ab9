// One sweep over a graph, in order: each node's outputs are inferred, then each pass sees the node.
// A pass therefore finds everything before its node already simplified.
#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/ir/graph.hpp"
#include "graph/ops/site.hpp"
#include "graph/passes/pipeline.hpp"

namespace halcast::passes {

class Rewriter;

// A pass may edit its node, if the outputs keep their values, or replace those. It returns whether
// it did. It may throw Error before it has changed anything, which leaves the node as it is.
struct Pass {
  std::string_view name;
  bool (*apply)(Rewriter&, Node&);
};

// The one pass that is over constants and not nodes, and so is part of the Rewriter.
inline constexpr std::string_view kMergeInitializers = "merge_initializers";

class Rewriter {
 public:
  Rewriter(Graph& graph, const SimplifyOptions& options, std::span<const Pass> passes);

  RewriteCounts run();

  const Graph& graph() const { return graph_; }
  const SimplifyOptions& options() const { return options_; }
  symbolic::Symbols& symbols() { return symbols_; }

  // add_constant and insert invalidate these two results, and those of graph().constant().
  const symbolic::Facts& facts(ValueId id) const;
  ops::Site site(const Node& node) { return {node, graph_.opset, facts_, symbols_}; }

  // Null for an input, a constant or kAbsent.
  const Node* producer(ValueId id) const { return id == kAbsent ? nullptr : uses_[id].producer; }
  // Whether anything but the current node may read the value.
  bool has_other_readers(ValueId id) const { return uses_[id].readers > 0; }
  // Whether anything but the model's outputs may read the value.
  bool is_read_in_graph(ValueId id) const { return uses_[id].readers > uses_[id].outputs; }
  // The earlier nodes with the same op and inputs, whose outputs the current node can see.
  std::vector<const Node*> look_alikes(const Node& node) const;

  // An earlier value that the current node can see, with the same known elements, or kAbsent.
  ValueId twin(ValueId id) const;

  // Gives an existing constant if there is an identical one.
  ValueId add_constant(Tensor tensor, std::string name = {});
  // Puts a node before the current one, and returns its outputs. That may release the constants
  // that only these two read.
  ValueIds insert(Node node, size_t outputs);
  // Removes the node. Whatever reads its outputs reads `values` instead.
  void replace(Node& node, const ValueIds& values);
  // The same with the outputs of `body`, whose nodes take the node's place.
  void replace(Node& node, Block body);

 private:
  struct Use {
    ValueId replacement = kAbsent;
    int64_t readers = 0;
    int64_t outputs = 0;  // Those of the readers that are outputs of the model.
    const Node* producer = nullptr;
  };

  // A block that is being rewritten.
  struct Frame {
    std::pmr::monotonic_buffer_resource arena;
    std::pmr::deque<Node> nodes{&arena};
    std::pmr::unordered_multimap<size_t, const Node*> by_hash{&arena};
    std::pmr::unordered_map<size_t, ValueId> by_elements{&arena};
  };

  void add_readers(const Node& node);
  void count_readers(const Block& block);
  // An identical constant, or else `id`, which is then noted as holding the tensor.
  ValueId intern(const Tensor& tensor, ValueId id);
  void redirect(ValueId from, ValueId to);
  ValueId resolve(ValueId id) const;

  void rewrite_block(Block& block);
  void rewrite_node(Node node);
  void apply_passes(Node& node);
  void keep(Node node);

  Graph& graph_;
  const SimplifyOptions& options_;
  std::span<const Pass> passes_;
  bool merges_constants_;
  symbolic::Symbols symbols_;
  std::vector<symbolic::Facts> facts_;  // By ValueId, as uses_.
  std::vector<Use> uses_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<size_t, ValueIds> constants_by_hash_{&arena_};
  std::deque<Frame> frames_;
  RewriteCounts counts_;
};

}  // namespace halcast::passes
