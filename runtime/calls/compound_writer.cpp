#include "runtime/calls/compound_writer.hpp"

#include <algorithm>

#include "runtime/compounds.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

constexpr int kSize = size_of(DType::Float32);

bool is_leaf(Compound::Token token) { return token.kind < Compound::Kind::Map; }

// Where only moves bits.
bool same_type(const Term& term, Compound::Token token) {
  return term.op == Op::Where ? size_of(term.op_dtype) == kSize : term.op_dtype == token.dtype;
}

}  // namespace

// A compound's tokens so far, with the node that each stands for.
struct CompoundWriter::Match {
  AxisMask axes;
  AxisMask columns = 0;
  const Compound* compound = nullptr;
  size_t count = 0;
  std::array<NodeId, Compound{}.all.size()> nodes = {};
};

CompoundWriter::CompoundWriter(const Builder& builder, const Region& region, TileWriter& writer)
    : builder_(builder), region_(region), writer_(writer), roles_(region.nodes.size()) {
  for (const RegionNode& reader : region.nodes) {
    for (const NodeId arg : reader.args) ++roles_[arg].readers;
  }
  for (NodeId id = 0; id < std::ssize(region.nodes); ++id) {
    if (!roles_[id].inside) cover(id);
  }
}

bool CompoundWriter::may_join(NodeId id, AxisMask axes) const {
  return node(id).kind == Kind::Map && roles_[id].readers == 1 && node(id).access.axes() == axes;
}

bool CompoundWriter::match(NodeId id, Match& state) const {
  const Compound::Token token = state.compound->all[state.count];
  const RegionNode& current = node(id);
  state.nodes[state.count++] = id;
  if (is_leaf(token)) {
    return ((current.access.axes() & state.columns) == 0) ==
           (token.kind == Compound::Kind::Uniform);
  }
  const Term& term = builder_.term(current.term);
  if (term.op != token.op || !same_type(term, token) ||
      (current.kind == Kind::Reduce) != (token.kind == Compound::Kind::Reduce) ||
      (state.count > 1 && !may_join(id, state.axes))) {
    return false;
  }
  const size_t count = state.count;
  if (std::ranges::all_of(current.args, [&](NodeId arg) { return match(arg, state); })) return true;
  state.count = count;
  return current.kind == Kind::Map && (term.op == Op::Add || term.op == Op::Mul) &&
         match(current.args[1], state) && match(current.args[0], state);
}

void CompoundWriter::cover(NodeId id) {
  const RegionNode& root = node(id);
  const bool reduces = root.kind == Kind::Reduce;
  if (root.kind != Kind::Map && !reduces) return;
  const Access& access = reduces ? node(root.args[0]).access : root.access;
  Match state{access.axes()};
  if (std::ranges::none_of(root.args, [&](NodeId arg) { return may_join(arg, state.axes); }))
    return;

  const AxisList axes = writer_.axes_of(access);
  for (const AxisId axis : writer_.columns_of(axes, kSize)) state.columns |= bit_of(axis);
  const Term& term = builder_.term(root.term);
  if (reduces && !reduces_rows(writer_, builder_, region_, root)) return;
  for (size_t at = 0; at < kCompounds.size(); ++at) {
    state.compound = &kCompounds[at];
    state.count = 0;
    if (state.compound->all[0].op != term.op || !match(id, state)) continue;
    if (writer_.catalogue().look_up(compound_key(at)) == nullptr) return;
    roles_[id].compound = static_cast<int8_t>(at);
    roles_[id].first_leaf = static_cast<int32_t>(leaves_.size());
    for (size_t token = 1; token < state.count; ++token) {
      if (is_leaf(state.compound->all[token])) {
        leaves_.push_back(state.nodes[token]);
      } else {
        roles_[state.nodes[token]].inside = true;
      }
    }
    return;
  }
}

bool CompoundWriter::write(NodeId id, std::span<Wish> places) {
  const Role& role = roles_[id];
  if (role.compound < 0) return role.inside;
  const bool reduces = node(id).kind == Kind::Reduce;
  const AxisList axes = writer_.axes_of(node(reduces ? node(id).args[0] : id).access);
  const Axes columns = writer_.columns_of(axes, kSize);
  const NodeId* const leaves = leaves_.data() + role.first_leaf;
  SmallVector<Place, 6> operands;
  int32_t work = 0;
  for (const Compound::Token token : kCompounds[role.compound].tokens()) {
    if (!is_leaf(token)) {
      work += cost::of_op(token.op, DType::Float32);
      continue;
    }
    const NodeId leaf = leaves[operands.size()];
    const size_t first = std::find(leaves, leaves + operands.size(), leaf) - leaves;
    operands.push_back(token.kind == Compound::Kind::Uniform ? *places[leaf]
                       : first < operands.size()             ? Place(operands[first])
                                                 : writer_.dense(*places[leaf], axes, columns));
  }
  places[id] = output_place(writer_, places[id], writer_.axes_of(node(id).access),
                            reduces ? Axes() : columns, kSize);
  operands.push_back(*places[id]);
  writer_.call({compound_key(role.compound), work}, operands, axes);
  return true;
}

}  // namespace halcast
