#include "graph/steps/cut.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "graph/ops/row.hpp"

namespace halcast {
namespace {

bool decides(const Node& node, size_t input) {
  const ops::Row* const row = ops::find_row(node);
  return row != nullptr ? row->is_decided_by(input) : node.is("If");
}

auto present(const ValueIds& ids) {
  return ids | std::views::filter([](ValueId id) { return id != kAbsent; });
}

class Cutter {
 public:
  Cutter(const Graph& graph, Cut& cut) : cut_(cut), roles_(cut.roles) {
    roles_.resize(graph.values.size());
    for (ValueId id = 0; id < std::ssize(roles_); ++id) {
      if (graph.constant(id) != nullptr) roles_[id].origin = Origin::Constants;
    }
    find_origins(graph);
    find_numbers(graph);
  }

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
  bool is_constant(ValueId id) const {
    return id != kAbsent && roles_[id].origin == Origin::Constants;
  }
  bool is_data(ValueId id) const { return id != kAbsent && roles_[id].origin == Origin::Data; }
  bool cuts(const Node& node, size_t input) const {
    return is_data(node.inputs[input]) && decides(node, input);
  }

  // Returns whether the block has a cut. An If that has none is lowered in place of its branch.
  bool find_origins(const Block& block) {
    bool block_has_cut = false;
    for (const Node& node : block.nodes) {
      bool has_cut = false;
      for (size_t at = 0; at < node.inputs.size(); ++at) has_cut |= cuts(node, at);
      for_each_subgraph(node, [&](const Block& branch) { has_cut |= find_origins(branch); });
      block_has_cut |= has_cut;
      Origin origin = node.is("If") ? Origin::Shapes : Origin::Constants;
      for (const ValueId id : reads_of(node)) origin = std::max(origin, roles_[id].origin);
      if (ops::has_trait(node, ops::kReadsShape)) origin = std::min(origin, Origin::Shapes);
      if ((has_cut && node.is("If")) || ops::is_opaque(node)) {
        block_has_cut = true;
        apart_.insert(&node);
        origin = Origin::Data;
      }
      ++order_;
      for (const ValueId id : present(node.outputs)) roles_[id] = {origin, &node, order_};
    }
    return block_has_cut;
  }

  // Lowering follows arithmetic on shapes itself, so what that reads decides a shape too.
  void find_numbers(const Block& block) {
    const auto mark = [&](ValueId id, int64_t count) {
      if (id == kAbsent) return;
      roles_[id].numbers = is_data(id) ? std::max(roles_[id].numbers, count) : INT64_MAX;
    };
    for (const Node& node : block.nodes | std::views::reverse) {
      const bool is_followed = !ops::has_trait(node, ops::kReadsShape) &&
                               std::ranges::any_of(present(node.outputs), [&](ValueId id) {
                                 return roles_[id].numbers > 0 && !is_data(id);
                               });
      for_each_subgraph(node, [&](const Block& branch) {
        for (size_t at = 0; is_followed && at < branch.outputs.size(); ++at)
          mark(branch.outputs[at].value, 1);
        find_numbers(branch);
      });
      for (size_t at = 0; at < node.inputs.size() && !(node.is("If") && apart_.contains(&node));
           ++at) {
        if (is_followed || decides(node, at))
          mark(node.inputs[at], std::ssize(node.outputs) + int64_t{ops::kMaxListLength});
      }
    }
  }

  // Stages count back from the block's end. Fused steps have the even ones. Each node runs as late
  // as it can, so that it fuses with its readers. A node on constants has none.
  std::vector<int32_t> stages_of(const Block& block) const {
    std::vector<int32_t> stages(block.nodes.size(), -1);
    std::unordered_map<ValueId, int32_t> latest;  // The last stage that may define each value.
    for (size_t at = stages.size(); at-- > 0;) {
      const Node& node = block.nodes[at];
      if (std::ranges::any_of(node.outputs, [&](ValueId id) { return is_constant(id); })) continue;
      int32_t stage = 0;
      for (const ValueId id : present(node.outputs)) stage = std::max(stage, latest[id]);
      const bool is_apart = apart_.contains(&node);
      stages[at] = stage += (stage % 2 == 1) != is_apart ? 1 : 0;
      for (const ValueId id : reads_of(node)) latest[id] = std::max(latest[id], stage);
      for (size_t input = 0; input < node.inputs.size() && !is_apart; ++input) {
        if (cuts(node, input))
          latest[node.inputs[input]] = std::max(latest[node.inputs[input]], stage + 1);
      }
    }
    // But a Shape runs beside what it measures, which then need not be stored for it.
    std::unordered_map<ValueId, int32_t> defined;
    for (size_t at = 0; at < stages.size(); ++at) {
      const Node& node = block.nodes[at];
      const auto source = defined.find(node.input(0));
      if (source != defined.end() && source->second % 2 == 0 &&
          ops::has_trait(node, ops::kReadsShape))
        stages[at] = source->second;
      for (const ValueId id : present(node.outputs)) defined[id] = stages[at];
    }
    return stages;
  }

  std::vector<Step> steps_of(const Block& block, bool is_main) {
    const std::vector<int32_t> stages = stages_of(block);
    std::map<int32_t, std::vector<Step>, std::greater<>> by_stage;
    const auto fused_at = [&](int32_t stage) -> Step& {
      if (by_stage[stage].empty())
        by_stage[stage].push_back({Step::Kind::Fused, cut_.planned_steps++});
      return by_stage[stage].front();
    };
    // A constant that is read outside a fused step must be the output of one.
    std::set<std::pair<ValueId, int32_t>> provided;
    const auto provide = [&](ValueId id, int32_t stage) {
      if (is_constant(id) && provided.emplace(id, stage).second)
        fused_at(stage).outputs.push_back(id);
    };
    for (size_t at = 0; at < stages.size(); ++at) {
      const Node& node = block.nodes[at];
      if (stages[at] % 2 == 0) fused_at(stages[at]).nodes.push_back(&node);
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
        if (id == kAbsent || is_constant(id) || !known.insert(id).second) return;
        step.inputs.push_back(id);
        if (const auto life = lives.find(id); life != lives.end()) life->second.last = &step;
      };
      for (const Node* node : step.nodes) {
        std::ranges::for_each(reads_of(*node), read);
        for (const ValueId id : present(node->outputs)) {
          known.insert(id);
          lives.emplace(id, Life{&step});
        }
      }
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
  std::vector<ValueRole>& roles_;
  std::unordered_set<const Node*> apart_;  // The nodes that are steps of their own.
  int32_t order_ = 0;
};

}  // namespace

Cut::Cut(const Graph& graph, const ValueIds& inputs) : main{&graph} {
  main = Cutter(graph, *this).sequence_of(graph, &inputs);
}

}  // namespace halcast
