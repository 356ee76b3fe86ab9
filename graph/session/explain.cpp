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
    elements.push_back(region.space.volume(node.access.axes()).now());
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
    if (kind == Kind::Load && term.size.now() >= 0)
      sum = std::min(sum, term.size.now() * size_of(term.dtype));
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

// What the steps of one call share.
struct Findings {
  explicit Findings(const Graph& graph) {
    for_each_node(graph, [&](const Node& node) {
      for (const ValueId id : node.outputs) producers[id] = nodes.size();
      nodes.push_back(&node);
    });
    producers.erase(kAbsent);
    busy.resize(nodes.size());
  }

  Explanation result;
  size_t steps = 0;
  std::vector<const Node*> nodes;
  std::vector<bool> busy;                         // For each of `nodes`.
  std::unordered_map<ValueId, size_t> producers;  // Places in `nodes`.
  std::unordered_map<ValueId, size_t> passed;     // The storages of steps' inputs and outputs.
};

class StepExplainer {
 public:
  StepExplainer(const Executable& executable, const StepCall& call, Findings& findings)
      : executable_(executable),
        graph_(executable.graph()),
        call_(call),
        findings_(findings),
        result_(findings.result),
        lowered_(call) {
    // A reshape shares its operand's term, which keeps the earlier name.
    const auto order = [&](ValueId id) { return executable.cut().roles[id].order; };
    for (const auto& [id, array] : lowered_.values) {
      ValueId& name = named_.emplace(array.term, id).first->second;
      if (std::pair(order(id), id) < std::pair(order(name), name)) name = id;
    }
  }

  void run(const RegionTimer& timer, const Parallel& parallel) {
    const Builder& builder = lowered_.builder;
    const PlanOptions& options = call_.context.options;
    const Regions regions = fuse(builder, lowered_.outputs, options.fuse);
    // Loads come first: the Stores of a Concat's parts know only those parts.
    for (const Kind kind : {Kind::Load, Kind::Store}) {
      for (const Region& region : regions.list) {
        for (const RegionNode& node : region.nodes) {
          if (node.kind == kind) add_storage(node.memory, node.term);
        }
      }
    }
    const Plan plan = make_plan(builder, lowered_.outputs, options);
    const std::vector<double> seconds = timer ? timer({plan, call_, lowered_.outputs, parallel})
                                              : std::vector<double>(plan.nests.size());
    for (size_t at = 0; at < plan.nests.size(); ++at) {
      RegionReport& made =
          result_.regions.emplace_back(report(regions.list[plan.nests.size() - 1 - at]));
      made.nest = plan.nests[at];
      made.step = findings_.steps;
      made.seconds = seconds[at];
    }
    ++findings_.steps;
    const Regions unfused = fuse(builder, lowered_.outputs, false);
    result_.bytes = saturating_sum(result_.bytes, total_traffic(builder, regions));
    result_.workspace_bytes = std::max(result_.workspace_bytes, plan.workspace_bytes.now());
    result_.unfused_regions += unfused.list.size();
    result_.unfused_bytes = saturating_sum(result_.unfused_bytes, total_traffic(builder, unfused));
  }

 private:
  bool is_opaque() const { return call_.step.kind == Step::Kind::Opaque; }

  void add_storage(Base base, TermId term) {
    if (base.kind == Base::Kind::Literals || storages_.contains(key_of(base))) return;
    size_t place = result_.storages.size();
    if (base.kind == Base::Kind::Input) {
      place = findings_.passed.emplace(call_.step.inputs[base.index], place).first->second;
    } else if (base.kind == Base::Kind::Output && !is_opaque()) {
      findings_.passed[call_.step.outputs[base.index]] = place;
    }
    storages_[key_of(base)] = place;
    if (place == result_.storages.size()) result_.storages.push_back(storage_of(base, term));
  }

  Storage storage_of(Base base, TermId id) const {
    const auto storage = [&](Base::Kind kind, const std::string& name, const auto& array) {
      return Storage{kind, name.empty() ? "(unnamed)" : name, text_of(array.dtype, array.shape)};
    };
    if (base.kind == Base::Kind::Input) {
      const ValueId value = call_.step.inputs[base.index];
      const bool is_fed = executable_.cut().roles[value].maker == nullptr;
      return storage(is_fed ? base.kind : Base::Kind::Workspace, graph_.values[value].name,
                     *call_.arguments[base.index].view);
    }
    if (base.kind == Base::Kind::Output) {
      const Array& array = lowered_.outputs[base.index].array;
      if (call_.is_last)
        return storage(base.kind, executable_.ports().outputs()[base.index].name, array);
      if (is_opaque())
        return storage(Base::Kind::Workspace, "(for " + call_.step.nodes[0]->name + ")", array);
      return storage(Base::Kind::Workspace, graph_.values[call_.step.outputs[base.index]].name,
                     array);
    }
    if (const auto value = named_.find(id); value != named_.end()) {
      return storage(base.kind, graph_.values[value->second].name,
                     lowered_.values.at(value->second));
    }
    const Term& term = lowered_.builder.term(id);
    return {base.kind,
            term.label < 0 ? "(unnamed)" : "(part of " + graph_.values[term.label].name + ")",
            text_of(term.dtype, Sizes{term.size})};
  }

  std::vector<Transfer> transfers(const Region& region, Kind kind) const {
    std::vector<Transfer> list;
    for (const auto& [memory, bytes] : traffic(lowered_.builder, region, kind)) {
      list.push_back({storages_.at(memory), bytes, {memory.first, memory.second}});
    }
    return list;
  }

  RegionReport report(const Region& region) {
    RegionReport made{.reads = transfers(region, Kind::Load),
                      .writes = transfers(region, Kind::Store)};
    for (const AxisId axis : region.space.order()) {
      const bool root = (region.space.root() & bit_of(axis)) != 0;
      (root ? made.loops : made.inner_loops).push_back(region.space.extent(axis).now());
    }
    std::set<size_t> places;
    for (const TermId id : terms_computed(lowered_.builder, region)) {
      const auto producer = findings_.producers.find(lowered_.builder.term(id).label);
      if (producer != findings_.producers.end()) places.insert(producer->second);
    }
    for (const size_t place : places) {
      made.nodes.push_back(findings_.nodes[place]);
      findings_.busy[place] = true;
    }
    return made;
  }

  const Executable& executable_;
  const Graph& graph_;
  const StepCall& call_;
  Findings& findings_;
  Explanation& result_;
  LoweredStep lowered_;
  std::unordered_map<TermId, ValueId> named_;
  std::map<BaseKey, size_t> storages_;
};

}  // namespace

int64_t RegionReport::bytes() const {
  int64_t sum = 0;
  for (const auto* list : {&reads, &writes}) {
    for (const Transfer& transfer : *list) sum = saturating_sum(sum, transfer.bytes);
  }
  return sum;
}

Explanation explain(const Executable& executable, const Call& call, const RegionTimer& timer) {
  Findings findings(executable.graph());
  Run(executable, call).inspect([&](const StepCall& step) {
    StepExplainer(executable, step, findings).run(timer, call.parallel);
  });
  for (size_t at = 0; at < findings.nodes.size(); ++at) {
    if (!findings.busy[at]) findings.result.idle.push_back(findings.nodes[at]);
  }
  return std::move(findings.result);
}

// Each nest becomes a plan of its own, to which the workspace and the literals are given as one
// more output and one more input.
RegionRunner::RegionRunner(const Plan& plan, const StepCall& call,
                           std::span<const PlanOutput> outputs, const Parallel& parallel)
    : parallel_(parallel) {
  for (const Argument& argument : call.arguments) inputs_.push_back(argument.view->data);
  const Base literals{Base::Kind::Input, static_cast<int32_t>(inputs_.size())};
  inputs_.push_back(plan.literals.data());

  for (const auto& [array, strides] : outputs)
    buffers_.push_back(allocate(array.size().now() * size_of(array.dtype)));
  const Base workspace{Base::Kind::Output, static_cast<int32_t>(buffers_.size())};
  buffers_.push_back(allocate(plan.workspace_bytes.now()));
  for (const Buffer& buffer : buffers_) outputs_.push_back(buffer.get());

  for (const Nest& nest : plan.nests) {
    for (NestOperand& operand : plans_.emplace_back().nests.emplace_back(nest).operands) {
      if (operand.base.kind == Base::Kind::Literals) operand.base = literals;
      if (operand.base.kind == Base::Kind::Workspace) operand.base = workspace;
    }
  }
}

}  // namespace halcast
