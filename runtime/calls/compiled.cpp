#include "runtime/calls/compiled.hpp"

#include <algorithm>
#include <vector>

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// A bundle as a Program, which names no extent and no constant.
class Translator {
 public:
  Translator(const TileWriter& writer, const Builder& builder, const Region& region,
             const Bundle& bundle, std::span<const Wish> places)
      : writer_(writer), builder_(builder), region_(region), places_(places), mask_(bundle.mask) {
    int widest = 1;
    for (const NodeId id : bundle.nodes) {
      widest = std::max({widest, size_of(term(id).dtype), size_of(term(id).op_dtype)});
    }
    columns = writer.columns_of(bundle.axes, widest);
    for (const NodeId id : bundle.nodes) translate(id);
    for (const NodeId id : bundle.results) program.outputs.push_back(result_of(id));
  }

  Program program;
  Axes columns;
  std::vector<Place> inputs;
  std::vector<FaultSite> faults;
  int32_t work = 0;

 private:
  const RegionNode& node(NodeId id) const { return region_.nodes[id]; }
  const Term& term(NodeId id) const { return builder_.term(node(id).term); }

  uint16_t add(NodeId id, const Instruction& instruction) {
    program.instructions.push_back(instruction);
    computed_.push_back(id);
    return static_cast<uint16_t>(computed_.size() - 1);
  }

  // An input is packed before the call if its step is long, or if it is read again and again.
  uint16_t add_port(NodeId id) {
    const Place& place = inputs.emplace_back(*places_[id]);
    const Size step = writer_.flat_stride(place, columns).value_or(-place.size) / place.size;
    const bool shuffled = node(id).access.axes() == mask_ && step > kDense && step <= kMaxStep;
    program.inputs.push_back({term(id).dtype, step == kUniform || shuffled
                                                  ? static_cast<ColumnStep>(step.pinned())
                                                  : kDense});
    return static_cast<uint16_t>(inputs.size() - 1);
  }

  uint16_t value_of(NodeId id) {
    const auto known = std::ranges::find(computed_, id);
    if (known != computed_.end()) return static_cast<uint16_t>(known - computed_.begin());
    const DType dtype = term(id).dtype;
    return add(id, {Instruction::Kind::Load, Op::Add, dtype, dtype, add_port(id)});
  }

  void translate(NodeId id) {
    const Term& made = term(id);
    const auto& args = node(id).args;
    if (node(id).kind == Kind::Reduce) {
      value_of(args[0]);
      ++work;
    } else if (node(id).kind == Kind::Gather) {
      const uint16_t offset = value_of(args[1]);
      add(id, {Instruction::Kind::Gather,
               Op::Add,
               made.dtype,
               made.dtype,
               add_port(args[0]),
               {offset}});
      ++work;
    } else {
      const KernelKey key = map_key(made.op, made.op_dtype, made.dtype, 0);
      Instruction instruction{Instruction::Kind::Map, key.op, key.dtype, key.result};
      for (size_t at = 0; at < args.size(); ++at) instruction.args[at] = value_of(args[at]);
      const uint16_t place = add(id, instruction);
      if (can_fault(key.op, key.dtype)) faults.push_back({place, made.label, key.op});
      work += cost::of_op(key.op, key.dtype);
    }
  }

  Result result_of(NodeId id) {
    if (node(id).kind != Kind::Reduce) return {value_of(id), term(id).dtype};
    const KernelKey key = reduce_key(term(id).op, term(id).op_dtype);
    program.reduce = key.op;
    return {value_of(node(id).args[0]), key.dtype};
  }

  const TileWriter& writer_;
  const Builder& builder_;
  const Region& region_;
  std::span<const Wish> places_;
  AxisMask mask_;
  std::vector<NodeId> computed_;  // By instruction.
};

}  // namespace

bool write_bundle(TileWriter& writer, KernelCompiler& compiler, const Builder& builder,
                  const Region& region, const Bundle& bundle, std::span<Wish> places) {
  if (bundle.nodes.size() == 1) return false;
  const Translator translated(writer, builder, region, bundle, places);
  const Program& program = translated.program;
  const Kernel kernel = compiler.compile(program);
  if (kernel == nullptr) return false;

  std::vector<Place> operands;
  for (const KernelPort port : program.inputs) {
    const Place& input = translated.inputs[operands.size()];
    operands.push_back(port.step == kDense ? writer.dense(input, bundle.axes, translated.columns)
                                           : input);
  }
  for (size_t at = 0; at < bundle.results.size(); ++at) {
    const NodeId id = bundle.results[at];
    const AxisList axes = writer.axes_of(region.nodes[id].access);
    places[id] =
        output_place(writer, places[id], axes, program.reduce ? Axes() : translated.columns,
                     size_of(program.outputs[at].dtype));
    operands.push_back(*places[id]);
  }
  const DType dtype = program.instructions.back().dtype;
  writer.call({.key = {KernelKind::Compiled, Op::Add, dtype, dtype},
               .work = translated.work,
               .faults = translated.faults,
               .kernel = kernel,
               .outputs = static_cast<int32_t>(bundle.results.size())},
              operands, bundle.axes);
  return true;
}

}  // namespace halcast
