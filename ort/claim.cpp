// A node's stage is the most foreign nodes on any path to it, and a group is a connected set of
// nodes of one stage. Any path that leaves a group reaches a later stage, so none can come back.
#include "ort/claim.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "ort/fidelity.hpp"
#include "ort/roles.hpp"

namespace halcast::ort {
namespace {

bool is_three(const Tensor* constant) {
  return constant != nullptr && constant->dtype() == DType::Float32 && constant->size() == 1 &&
         constant->elements<float>()[0] == 3;
}

class Chooser {
 public:
  explicit Chooser(const Graph& graph)
      : graph_(graph), links_(graph), roles_(assign_roles(graph, links_)), sets_(roles_.size()) {}

  std::vector<Group> groups() {
    const std::vector<Group> stretches = half_stretches(graph_, links_);
    do {
      join_stages();
      for (size_t node = roles_.size(); node-- > 0;) {
        if (roles_[node] == Role::Alias && would_copy(node)) roles_[node] = Role::Foreign;
      }
    } while (leave_those_cut(stretches));

    std::vector<Group> groups(roles_.size());
    for (size_t node = 0; node < roles_.size(); ++node) {
      if (roles_[node] != Role::Foreign) groups[sets_.leader_of(node)].push_back(node);
    }
    std::erase_if(groups, [&](const Group& group) { return !wins(group); });
    return groups;
  }

 private:
  // Makes each stretch foreign that is not within one group. Returns whether any role changed.
  bool leave_those_cut(const std::vector<Group>& stretches) {
    bool changed = false;
    for (const Group& stretch : stretches) {
      if (std::ranges::all_of(stretch, [&](size_t node) { return together(stretch[0], node); })) {
        continue;
      }
      for (const size_t node : stretch) {
        changed |= std::exchange(roles_[node], Role::Foreign) != Role::Foreign;
      }
    }
    return changed;
  }

  bool together(size_t member, size_t other) {
    return other != Links::kOutside && roles_[other] != Role::Foreign &&
           sets_.leader_of(other) == sets_.leader_of(member);
  }

  void join_stages() {
    sets_ = Partition(roles_.size());
    std::vector<size_t> stages(graph_.values.size());  // The first in which each value is there.
    for (size_t at = 0; at < roles_.size(); ++at) {
      const Node& node = graph_.nodes[at];
      const bool foreign = roles_[at] == Role::Foreign;
      size_t stage = 0;
      for (const ValueId id : node.inputs) stage = std::max(stage, id == kAbsent ? 0 : stages[id]);
      for (const ValueId id : node.outputs) {
        if (id != kAbsent) stages[id] = stage + (foreign ? 1 : 0);
      }
      for (const ValueId id : node.inputs) {
        if (foreign || id == kAbsent || stages[id] != stage) continue;
        const size_t writer = links_.writer[id];
        if (writer != Links::kOutside && roles_[writer] != Role::Foreign) sets_.join(writer, at);
      }
    }
  }

  // Whether the alias only hands on, to other nodes, something that is in memory anyway.
  bool would_copy(size_t alias) {
    const Node& node = graph_.nodes[alias];
    const auto is_member = [&](size_t other) { return together(alias, other); };
    for (const ValueId id : node.outputs) {
      if (id == kAbsent) continue;
      for (const size_t reader : links_.readers[id]) {
        if (reader == Links::kOutside || is_member(reader)) return false;
      }
    }
    const ValueId source = node.input(0);
    return !is_member(links_.writer[source]) ||
           !std::ranges::all_of(links_.readers[source], is_member);
  }

  bool is_read_outside(size_t member) {
    return std::ranges::any_of(graph_.nodes[member].outputs, [&](ValueId id) {
      return id != kAbsent && std::ranges::any_of(links_.readers[id], [&](size_t reader) {
               return !together(member, reader);
             });
    });
  }

  // Gelu by way of tanh and a cube. ONNX Runtime has a kernel that multiplies the cube out, while
  // halcast rounds it once, like any power, which takes longer.
  bool is_tanh_gelu(const Group& group) const {
    const auto count = [&](std::string_view op) {
      return std::ranges::count_if(group, [&](size_t node) { return graph_.nodes[node].is(op); });
    };
    return count("Pow") == 1 && count("Tanh") == 1 && count("Mul") == 4 && count("Add") >= 2 &&
           std::ranges::all_of(group, [&](size_t at) {
             const Node& node = graph_.nodes[at];
             if (node.is("Pow")) return is_three(graph_.constant(node.input(1)));
             return roles_[at] != Role::Heavy && roles_[at] != Role::Copy;
           });
  }

  // A group must save a pass over memory, or hold an op that is faster by itself. A lone light op
  // is left where it can work in place, unless it is all that the model does.
  bool wins(const Group& group) {
    const auto count = [&](Role role) {
      return std::ranges::count(group, role, [&](size_t node) { return roles_[node]; });
    };
    if (std::ranges::none_of(group, [&](size_t node) { return is_read_outside(node); })) {
      return false;
    }
    const int64_t needed = group.size() == roles_.size() ? 1 : 2;
    if (is_tanh_gelu(group)) return false;
    return count(Role::Heavy) > 0 || count(Role::Light) + count(Role::Copy) >= needed;
  }

  const Graph& graph_;
  Links links_;
  std::vector<Role> roles_;
  Partition sets_;  // Each group is one, with the aliases that have left it.
};

}  // namespace

std::vector<Group> choose_groups(const Graph& graph) { return Chooser(graph).groups(); }

}  // namespace halcast::ort
