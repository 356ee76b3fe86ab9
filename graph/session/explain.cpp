#include "graph/session/explain.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;
using BaseKey = std::pair<Base::Kind, int32_t>;

BaseKey key_of(Base base) { return {base.kind, base.index}; }

int64_t saturating_sum(int64_t a, int64_t b) { return a + std::min(b, INT64_MAX - a); }

// The bytes that a region's Loads or Stores touch in each memory. Scalars do not count.
std::map<BaseKey, int64_t> traffic(const Builder& builder, const Region& region, Kind kind) {
  std::vector<int64_t> elements;
  for (const RegionNode& node : region.nodes) {
    elements.push_back(region.space.volume(node.access.axes()));
  }
  std::map<BaseKey, int64_t> bytes;
  for (size_t at = 0; at < region.nodes.size(); ++at) {
    const RegionNode& node = region.nodes[at];
    // A table's own access leaves out the axes that the indices move along.
    if (node.kind == Kind::Gather) {
      elements[node.args[0]] = std::max(elements[node.args[0]], elements[at]);
    }
    if (node.kind != kind || node.memory.kind == Base::Kind::Literals) continue;
    const Term& term = builder.term(node.term);
    int64_t& sum = bytes[key_of(node.memory)];
    sum = saturating_sum(sum, elements[at] * size_of(term.dtype));
    if (kind == Kind::Load && term.size >= 0) sum = std::min(sum, term.size * size_of(term.dtype));
  }
  return bytes;
}

int64_t total_traffic(const Builder& builder, const Regions& regions) {
  int64_t total = 0;
  for (const Region& region : regions.list) {
    for (const Kind kind : {Kind::Load, Kind::Store}) {
      for (const auto& [memory, bytes] : traffic(builder, region, kind)) {
        total = saturating_sum(total, bytes);
      }
    }
  }
  return total;
}

// Those of its nodes, and the views between them, which have become their accesses.
std::set<TermId> terms_computed(const Builder& builder, const Region& region) {
  std::set<TermId> loaded;
  std::vector<TermId> pending;
  for (const RegionNode& node : region.nodes) {
    if (node.kind == Kind::Load) {
      loaded.insert(node.term);
    } else {
      pending.push_back(node.term);
    }
  }
  std::set<TermId> computed;
  while (!pending.empty()) {
    const TermId id = pending.back();
    pending.pop_back();
    if (loaded.contains(id) || !computed.insert(id).second) continue;
    for (const TermId arg : builder.term(id).args) {
      const TermKind kind = builder.term(arg).kind;
      if (kind == TermKind::View || kind == TermKind::Iota) pending.push_back(arg);
    }
  }
  return computed;
}

class Explainer {
 public:
  Explainer(const Executable& executable, const Call& call)
      : executable_(executable), graph_(executable.graph()), call_(call) {
    for (const Array& array : executable.lower(builder_, call, values_)) {
      outputs_.push_back({array});
    }
    for (ValueId id = 0; id < std::ssize(values_); ++id) {
      if (graph_.constant(id) != nullptr) name_term(id);
    }
    for_each_node(graph_, [&](const Node& node) {
      for (const ValueId id : node.outputs) {
        if (id != kAbsent) producers_[id] = nodes_.size();
        name_term(id);
      }
      nodes_.push_back(&node);
    });
    busy_.resize(nodes_.size());
  }

  Explanation run() && {
    const Regions regions = fuse(builder_, outputs_, executable_.options().fuse);
    // Loads come first: the Stores of a Concat's parts know only those parts.
    for (const Kind kind : {Kind::Load, Kind::Store}) {
      for (const Region& region : regions.list) {
        for (const RegionNode& node : region.nodes) {
          if (node.kind == kind) add_storage(node.memory, node.term);
        }
      }
    }
    for (size_t at = regions.list.size(); at-- > 0;) {
      result_.regions.push_back(report(regions.list[at]));
    }
    for (size_t at = 0; at < nodes_.size(); ++at) {
      if (!busy_[at]) result_.idle.push_back(nodes_[at]);
    }
    const Regions unfused = fuse(builder_, outputs_, false);
    result_.bytes = total_traffic(builder_, regions);
    result_.unfused_regions = unfused.list.size();
    result_.unfused_bytes = total_traffic(builder_, unfused);
    return std::move(result_);
  }

 private:
  // A reshape shares its operand's term, which keeps the earlier name.
  void name_term(ValueId id) {
    if (id != kAbsent && values_[id].builder != nullptr) named_.emplace(values_[id].term, id);
  }

  void add_storage(Base base, TermId term) {
    if (base.kind == Base::Kind::Literals) return;
    if (storages_.emplace(key_of(base), result_.storages.size()).second) {
      result_.storages.push_back(storage_of(base, term));
    }
  }

  Storage storage_of(Base base, TermId id) const {
    const auto storage = [&](const std::string& name, const auto& array) {
      return Storage{base, name, text_of(array.dtype, array.shape)};
    };
    const Ports& ports = executable_.ports();
    if (base.kind == Base::Kind::Input) {
      return storage(ports.inputs()[base.index].name, *call_.inputs[base.index]);
    }
    if (base.kind == Base::Kind::Output) {
      return storage(ports.outputs()[base.index].name, outputs_[base.index].array);
    }
    if (const auto value = named_.find(id); value != named_.end()) {
      const std::string& name = graph_.values[value->second].name;
      return storage(name.empty() ? "(unnamed)" : name, values_[value->second]);
    }
    const Term& term = builder_.term(id);
    return {base, term.label < 0 ? "(default)" : "(part of " + graph_.values[term.label].name + ")",
            text_of(term.dtype, Dims{term.size})};
  }

  std::vector<Transfer> transfers(const Region& region, Kind kind) const {
    std::vector<Transfer> list;
    for (const auto& [memory, bytes] : traffic(builder_, region, kind)) {
      list.push_back({storages_.at(memory), bytes});
    }
    return list;
  }

  RegionReport report(const Region& region) {
    RegionReport made{.reads = transfers(region, Kind::Load),
                      .writes = transfers(region, Kind::Store)};
    for (const AxisId axis : region.space.order()) {
      const bool root = (region.space.root() & bit_of(axis)) != 0;
      (root ? made.loops : made.inner_loops).push_back(region.space.extent(axis));
    }
    std::set<size_t> places;
    for (const TermId id : terms_computed(builder_, region)) {
      const auto producer = producers_.find(builder_.term(id).label);
      if (producer != producers_.end()) places.insert(producer->second);
    }
    for (const size_t place : places) {
      made.nodes.push_back(nodes_[place]);
      busy_[place] = true;
    }
    return made;
  }

  const Executable& executable_;
  const Graph& graph_;
  const Call& call_;
  Builder builder_;
  std::vector<Array> values_;  // By ValueId.
  std::vector<PlanOutput> outputs_;
  std::vector<const Node*> nodes_;
  std::vector<bool> busy_;                         // For each of nodes_.
  std::unordered_map<ValueId, size_t> producers_;  // Places in nodes_.
  std::unordered_map<TermId, ValueId> named_;
  std::map<BaseKey, size_t> storages_;
  Explanation result_;
};

}  // namespace

int64_t RegionReport::bytes() const {
  int64_t sum = 0;
  for (const auto* list : {&reads, &writes}) {
    for (const Transfer& transfer : *list) sum = saturating_sum(sum, transfer.bytes);
  }
  return sum;
}

Explanation explain(const Executable& executable, const Call& call) {
  return Explainer(executable, call).run();
}

// Each nest becomes a plan of its own, to which the workspace and the literals are given as one
// more output and one more input.
RegionRunner::RegionRunner(const BoundPlan& bound, const Call& call) : parallel_(call.parallel) {
  for (const TensorView* input : call.inputs) inputs_.push_back(input ? input->data : nullptr);
  const Base literals{Base::Kind::Input, static_cast<int32_t>(inputs_.size())};
  inputs_.push_back(bound.plan.literals.data());

  for (const BoundPlan::Output& output : bound.outputs) buffers_.push_back(allocate(output.bytes));
  const Base workspace{Base::Kind::Output, static_cast<int32_t>(buffers_.size())};
  buffers_.push_back(allocate(bound.plan.workspace_bytes));
  for (const Buffer& buffer : buffers_) outputs_.push_back(buffer.get());

  for (const Nest& nest : bound.plan.nests) {
    for (Base& base : steps_.emplace_back().nests.emplace_back(nest).bases) {
      if (base.kind == Base::Kind::Literals) base = literals;
      if (base.kind == Base::Kind::Workspace) base = workspace;
    }
  }
}

}  // namespace halcast
