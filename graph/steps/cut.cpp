#include "graph/steps/cut.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "graph/ops/row.hpp"

namespace halcast {
namespace {

class Cutter {
 public:
  explicit Cutter(Cut& cut) : cut_(cut), roles_(cut.roles) {}

  // `inputs` are given for the main block.
  Sequence sequence_of(const Block& block, const ValueIds* inputs = nullptr) {
    Sequence sequence{&block, steps_of(block, inputs != nullptr)};
    if (inputs != nullptr) {
      Step& last = sequence.steps.back();
      last.inputs = *inputs;
      last.outputs.clear();
      for (const Port& output : block.outputs) last.outputs.push_back(output.value);
    }
    connect(sequence, inputs != nullptr);
    return sequence;
  }

 private:
  // A node's *stage* counts back from the block's end: stage 0 runs last. Fused steps have the even
  // stages, and nodes that run apart the odd ones. Each node takes the lowest that its readers
  // allow, so that it fuses with them. A node on constants, or one with no output, gets -1.
  std::vector<int32_t> stages_of(const Block& block) const {
    std::vector<int32_t> stages(block.nodes.size(), -1);
    std::unordered_map<ValueId, int32_t> least;  // For the node that gives each value.
    const auto raise = [&](ValueId id, int32_t stage) { least[id] = std::max(least[id], stage); };
    for (size_t at = stages.size(); at-- > 0;) {
      const Node& node = block.nodes[at];
      const ValueId first = first_output(node);
      if (first == kAbsent || roles_.is_constant(first)) continue;
      int32_t stage = 0;
      for (const ValueId id : present(node.outputs)) stage = std::max(stage, least[id]);
      if (stage % 2 != (roles_[first].is_apart ? 1 : 0)) ++stage;
      stages[at] = stage;
      for (const ValueId id : reads_of(node)) raise(id, stage);
      for (size_t input = 0; input < node.inputs.size(); ++input) {
        if (roles_.cuts(node, input)) raise(node.inputs[input], stage | 1);
      }
    }
    // But a Shape runs beside what it measures, which then need not be stored for it.
    std::unordered_map<ValueId, int32_t> defined;
    for (size_t at = 0; at < stages.size(); ++at) {
      const Node& node = block.nodes[at];
      const auto source = defined.find(node.input(0));
      if (stages[at] >= 0 && source != defined.end() && source->second % 2 == 0 &&
          ops::has_trait(node, ops::kReadsShape))
        stages[at] = source->second;
      for (const ValueId id : present(node.outputs)) defined[id] = stages[at];
    }
    return stages;
  }

  // The repeated nodes that it takes to compute `pending`, in the graph's order.
  std::map<int32_t, const Node*> repeated_for(ValueIds pending) const {
    std::map<int32_t, const Node*> nodes;
    while (!pending.empty()) {
      const ValueId id = pending.back();
      pending.pop_back();
      if (roles_.is_repeated(id) && nodes.emplace(roles_[id].order, roles_[id].maker).second)
        pending.append(reads_of(*roles_[id].maker));
    }
    return nodes;
  }

  // A step's nodes, with the repeated ones that they or its outputs read.
  std::vector<const Node*> with_repeated(const Step& step) const {
    ValueIds reads = step.outputs;
    for (const Node* node : step.nodes) reads.append(reads_of(*node));
    std::map<int32_t, const Node*> all = repeated_for(std::move(reads));
    if (all.empty()) return step.nodes;
    for (const Node* node : step.nodes) all[roles_[first_output(*node)].order] = node;
    std::vector<const Node*> nodes;
    for (const auto& [order, node] : all) nodes.push_back(node);
    return nodes;
  }

  std::vector<Step> steps_of(const Block& block, bool is_main) {
    const std::vector<int32_t> stages = stages_of(block);
    std::map<int32_t, std::vector<Step>, std::greater<>> by_stage;
    const auto fused_at = [&](int32_t stage) -> Step& {
      if (by_stage[stage].empty())
        by_stage[stage].push_back({Step::Kind::Fused, cut_.planned_steps++});
      return by_stage[stage].front();
    };
    // A derived constant that is read outside a fused step must be the output of one.
    const auto provide = [&](ValueId id, int32_t stage) {
      if (roles_.is_derived_constant(id)) fused_at(stage).outputs.push_back(id);
    };
    for (size_t at = 0; at < stages.size(); ++at) {
      const Node& node = block.nodes[at];
      if (stages[at] % 2 == 0 && !roles_.is_repeated(first_output(node)))
        fused_at(stages[at]).nodes.push_back(&node);
      if (stages[at] % 2 != 1) continue;
      if (ops::is_opaque(node)) {
        by_stage[stages[at]].push_back({Step::Kind::Opaque, cut_.planned_steps++, {&node}});
        continue;
      }
      Step control{.kind = Step::Kind::Control, .nodes = {&node}};
      for_each_subgraph(
          node, [&](const Block& branch) { control.branches.push_back(sequence_of(branch)); });
      by_stage[stages[at]].push_back(std::move(control));
      provide(node.input(0), stages[at] + 1);
    }
    for (const Port& output : block.outputs) provide(output.value, 0);
    if (is_main) fused_at(0);
    std::vector<Step> steps;
    for (auto& [stage, some] : by_stage) std::ranges::move(some, std::back_inserter(steps));
    return steps;
  }

  // Finds what goes from step to step, and when each such value is no longer needed.
  void connect(Sequence& sequence, bool is_main) const {
    struct Life {
      Step* first;
      Step* last = nullptr;  // The last other step that reads it.
      bool is_result = false;
    };
    std::map<ValueId, Life> lives;
    for (Step& step : sequence.steps) {
      std::unordered_set<ValueId> known(step.inputs.begin(), step.inputs.end());
      const auto read = [&](ValueId id) {
        if (id == kAbsent || roles_.is_constant(id) || !known.insert(id).second) return;
        step.inputs.push_back(id);
        if (const auto life = lives.find(id); life != lives.end()) life->second.last = &step;
      };
      // A control step only keeps alive what its branches' repeated nodes read.
      std::vector<const Node*> nodes = with_repeated(step);
      for (const Node* node : nodes) {
        std::ranges::for_each(reads_of(*node), read);
        for (const ValueId id : present(node->outputs)) {
          known.insert(id);
          if (!roles_.is_repeated(id)) lives.emplace(id, Life{&step});
        }
      }
      if (step.kind == Step::Kind::Fused) step.nodes = std::move(nodes);
      std::ranges::for_each(step.outputs, read);
      step.reads_numbers =
          std::ranges::any_of(step.inputs, [&](ValueId id) { return roles_[id].numbers > 0; });
    }
    for (const Port& output : sequence.block->outputs) {
      const auto life = lives.find(output.value);
      if (!is_main && life != lives.end()) life->second.is_result = true;
    }
    for (const auto& [id, life] : lives) {
      const bool is_fused = life.first->kind == Step::Kind::Fused;
      if (is_fused && life.last == nullptr && !life.is_result) continue;
      if (is_fused) life.first->outputs.push_back(id);
      Step& last = life.last != nullptr ? *life.last : *life.first;
      (life.is_result ? sequence.results : last.released).push_back(id);
    }
  }

  Cut& cut_;
  const Roles& roles_;
};

}  // namespace

Cut::Cut(const Graph& graph, const ValueIds& inputs)
    : roles(graph), main(Cutter(*this).sequence_of(graph, &inputs)) {}

std::vector<bool> needed_values(const Graph& graph, std::span<const size_t> outputs) {
  std::vector<bool> needed(graph.values.size());
  const auto need = [&](const ValueIds& ids) {
    for (const ValueId id : present(ids)) needed[id] = true;
  };
  ValueIds wanted;
  for (const size_t place : outputs) wanted.push_back(graph.outputs[place].value);
  need(wanted);
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(present(node.outputs), [&](ValueId id) { return needed[id]; }))
      continue;
    need(node.outputs);
    need(reads_of(node));
    for_each_subgraph(node, [&](const Block& branch) {
      for_each_node(branch, [&](const Node& inner) { need(inner.outputs); });
    });
  }
  return needed;
}

}  // namespace halcast
