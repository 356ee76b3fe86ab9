#include "graph/onnx/order.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

using Names = std::vector<std::string_view>;

void add_reads(const onnx::NodeProto& node, Names& reads);

void add_captures(const onnx::GraphProto& graph, Names& reads) {
  Names inner;
  std::unordered_set<std::string_view> local;
  for (const auto& input : graph.input()) local.insert(input.name());
  for (const auto& dense : graph.initializer()) local.insert(dense.name());
  for (const auto& sparse : graph.sparse_initializer()) local.insert(sparse.values().name());
  for (const auto& node : graph.node()) {
    local.insert(node.output().begin(), node.output().end());
    add_reads(node, inner);
  }
  for (const auto& output : graph.output()) inner.push_back(output.name());
  for (const std::string_view name : inner) {
    if (local.insert(name).second) reads.push_back(name);
  }
}

void add_reads(const onnx::NodeProto& node, Names& reads) {
  reads.insert(reads.end(), node.input().begin(), node.input().end());
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) add_captures(attribute.g(), reads);
    for (const auto& graph : attribute.graphs()) add_captures(graph, reads);
  }
}

}  // namespace

void sort_nodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
  std::unordered_map<std::string_view, int> producers(nodes.size());
  for (int at = 0; at < nodes.size(); ++at) {
    for (const std::string& name : nodes[at].output()) producers.emplace(name, at);
  }
  producers.erase("");

  // A depth-first walk. Each open node's unvisited reads lie in `reads`, from its `first` on.
  enum class State : char { New, Open, Placed };
  struct OpenNode {
    int node;
    size_t first;
  };
  std::vector<State> states(nodes.size(), State::New);
  std::vector<OpenNode> path;
  Names reads;
  std::vector<onnx::NodeProto*> sorted;
  const auto open = [&](int node) {
    if (states[node] != State::New) return;
    states[node] = State::Open;
    path.push_back({node, reads.size()});
    add_reads(nodes[node], reads);
  };
  for (int root = 0; root < nodes.size(); ++root) {
    for (open(root); !path.empty();) {
      if (const auto [node, first] = path.back(); reads.size() == first) {
        states[node] = State::Placed;
        sorted.push_back(&nodes[node]);
        path.pop_back();
        continue;
      }
      const auto producer = producers.find(reads.back());
      reads.pop_back();
      if (producer == producers.end()) continue;
      if (states[producer->second] == State::Open) {
        fail(ErrorKind::Invalid, "the nodes form a cycle: the value \"", producer->first,
             "\" is computed from itself");
      }
      open(producer->second);
    }
  }
  std::ranges::copy(sorted, nodes.pointer_begin());
}

}  // namespace halcast
