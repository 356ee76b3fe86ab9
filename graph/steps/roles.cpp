#include "graph/steps/roles.hpp"

#include <algorithm>

#include "graph/ops/row.hpp"

namespace halcast {
namespace {

// The most nodes that a step computes again for one value.
constexpr int32_t kMaxRepeatedNodes = 8;

bool decides(const Node& node, size_t input) {
  const ops::Row* const row = ops::find_row(node);
  return row != nullptr ? row->is_decided_by(input) : node.is("If");
}

}  // namespace

ValueId first_output(const Node& node) {
  const ValueId* first =
      std::ranges::find_if(node.outputs, [](ValueId id) { return id != kAbsent; });
  return first != node.outputs.end() ? *first : kAbsent;
}

Roles::Roles(const Graph& graph) : vector(graph.values.size()) {
  for (ValueId id = 0; id < std::ssize(*this); ++id) {
    if (graph.constant(id) != nullptr) at(id).origin = Origin::Constants;
  }
  for (const Port& input : graph.inputs) {
    if (input.type.shape) at(input.value).declared = &*input.type.shape;
  }
  int32_t order = 0;
  const bool has_cut = find_origins(graph, order);
  find_numbers(graph);
  if (has_cut) find_repeated(graph);
}

bool Roles::cuts(const Node& node, size_t input) const {
  return is_data(node.inputs[input]) && decides(node, input);
}

// Returns whether the block has a cut. An If that has none stays in a fused step, which lowers the
// branch that is taken.
bool Roles::find_origins(const Block& block, int32_t& order) {
  bool block_has_cut = false;
  for (const Node& node : block.nodes) {
    bool has_cut = ops::is_opaque(node);
    for (size_t input = 0; input < node.inputs.size(); ++input) has_cut |= cuts(node, input);
    for_each_subgraph(node, [&](const Block& branch) { has_cut |= find_origins(branch, order); });
    block_has_cut |= has_cut;
    ValueRole role{.origin = node.is("If") ? Origin::Shapes : Origin::Constants,
                   .is_apart = has_cut && (node.is("If") || ops::is_opaque(node)),
                   .maker = &node,
                   .order = ++order};
    for (const ValueId id : reads_of(node)) role.origin = std::max(role.origin, at(id).origin);
    if (ops::has_trait(node, ops::kReadsShape)) role.origin = std::min(role.origin, Origin::Shapes);
    if (role.is_apart) role.origin = Origin::Data;
    for (const ValueId id : present(node.outputs)) at(id) = role;
  }
  return block_has_cut;
}

// In Reshape(x, Mul(Shape(y), 2)) the product decides a shape. Lowering works it out from Shape(y),
// with no cut, so Shape(y) decides one too.
void Roles::find_numbers(const Block& block) {
  // Data with more elements than its reader takes stays in memory, and the reader refuses it.
  const auto mark = [&](ValueId id, int64_t most_data) {
    if (id != kAbsent)
      at(id).numbers = is_data(id) ? std::max(at(id).numbers, most_data) : INT64_MAX;
  };
  for (const Node& node : block.nodes | std::views::reverse) {
    const bool is_worked_out = !ops::has_trait(node, ops::kReadsShape) &&
                               std::ranges::any_of(present(node.outputs), [&](ValueId id) {
                                 return at(id).numbers > 0 && !is_data(id);
                               });
    for_each_subgraph(node, [&](const Block& branch) {
      for (const Port& output : branch.outputs) {
        if (is_worked_out) mark(output.value, 0);
      }
      find_numbers(branch);
    });
    // A control step reads its condition itself.
    if (node.is("If") && is_data(node.input(0))) continue;
    // A list has a number or two for each axis, or for each output of a Split.
    const int64_t longest = std::ssize(node.outputs) + int64_t{ops::kMaxListLength};
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (is_worked_out || decides(node, input)) mark(node.inputs[input], longest);
    }
  }
}

// A broadcast or a view may be far larger than what it is made from, and costs little to make
// again. Arithmetic on shapes is always repeated, so that only shapes themselves go between steps.
void Roles::find_repeated(const Graph& graph) {
  std::vector<bool> must_be_stored(size());
  const auto store = [&](ValueId id) {
    if (id != kAbsent) must_be_stored[id] = true;
  };
  for_each_node(graph, [&](const Node& node) {
    const ValueId first = first_output(node);
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (cuts(node, input) || (first != kAbsent && at(first).is_apart)) store(node.inputs[input]);
    }
    for_each_subgraph(node, [&](const Block& branch) {
      for (const Port& output : branch.outputs) store(output.value);
    });
  });
  std::vector<int32_t> nodes_behind(size());  // The repeated nodes that a value takes.
  for_each_node(graph, [&](const Node& node) {
    const ValueId id = node.outputs.size() == 1 ? node.outputs[0] : kAbsent;
    if (id == kAbsent || is_constant(id) || must_be_stored[id]) return;
    int32_t count = 1;
    for (const ValueId input : present(node.inputs))
      count = std::min(count + nodes_behind[input], kMaxRepeatedNodes + 1);
    const bool is_cheap =
        count <= kMaxRepeatedNodes &&
        ops::has_trait(node, ops::kUnary | ops::kBroadcasts | ops::kAlias | ops::kGrows);
    const bool on_shapes =
        at(id).numbers > 0 && !is_data(id) && !ops::has_trait(node, ops::kReadsShape);
    at(id).is_repeated = is_cheap || on_shapes;
    nodes_behind[id] = at(id).is_repeated ? count : 0;
  });
}

}  // namespace halcast
