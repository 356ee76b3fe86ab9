#include "generators/kernels/formula.hpp"

#include <algorithm>
#include <span>

#include "generators/kernels/gathered_rows.hpp"
#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using Kind = Instruction::Kind;

constexpr int kCostlyWeight = 16;  // Of a math function, in cheap ops.

std::span<const uint16_t> arguments_of(const Instruction& instruction) {
  if (instruction.kind == Kind::Map)
    return {instruction.args.data(), info_of(instruction.op).arity};
  return {instruction.args.data(), instruction.kind == Kind::Gather ? size_t{1} : 0};
}

bool faults(const Instruction& instruction) {
  return instruction.kind == Kind::Map && can_fault(instruction.op, instruction.dtype);
}

// A division has a long latency but few instructions.
int cost_of(const Instruction& instruction) {
  if (instruction.kind != Kind::Map) return 0;
  if (has_trait(instruction.op, kCostly) && is_float(instruction.dtype)) return kCostlyWeight;
  return has_trait(instruction.op, kFaults) ? kCostlyWeight / 2 : 1;
}

// Which instructions have one value for a whole row.
std::vector<bool> find_uniform(const Program& program) {
  std::vector<bool> uniform;
  for (const Instruction& instruction : program.instructions) {
    const bool own =
        instruction.kind == Kind::Map || program.inputs[instruction.port].step == kUniform;
    uniform.push_back(own && std::ranges::all_of(arguments_of(instruction),
                                                 [&](size_t at) -> bool { return uniform[at]; }));
  }
  return uniform;
}

// Halide shares no work between the values of a Tuple, so this finds the instructions that feed
// more than one. The operands of one that can fault also feed its report.
std::vector<bool> find_kept(const Program& program) {
  constexpr int kNone = -1;
  std::vector<bool> kept(program.instructions.size());
  if (program.outputs.size() == 1) return kept;
  std::vector<int> feeds(kept.size(), kNone);  // The kept instruction whose expression holds each.
  for (const Result& result : program.outputs) kept[result.instruction] = true;
  for (int at = static_cast<int>(kept.size()); at-- > 0;) {
    const Instruction& instruction = program.instructions[at];
    const int root = kept[at] ? at : feeds[at];
    for (const size_t argument : arguments_of(instruction)) {
      const bool is_shared =
          faults(instruction) || (feeds[argument] != kNone && feeds[argument] != root);
      if (is_shared && program.instructions[argument].kind == Kind::Map) kept[argument] = true;
      feeds[argument] = root;
    }
  }
  return kept;
}

// Unrolling pays for the loop, and interleaves chains that are too long for the CPU to overlap by
// itself, which is worth some spills. Longer programs have work to overlap within one vector.
int unroll_for(int cost, bool has_math) {
  if (cost > 32 * kCostlyWeight) return 1;
  const int deep = target_isa() == Isa::Avx512 ? kCostlyWeight : 2 * kCostlyWeight;
  return has_math && cost >= deep && cost <= 6 * kCostlyWeight ? 8 : 4;
}

}  // namespace

Program program_of(Op op, DType dtype, DType result, unsigned uniform) {
  const OpInfo& info = info_of(op);
  if (!contains(info.dtypes, dtype)) fail(ErrorKind::Type, info.name, " does not take ", dtype);
  if (uniform >> info.arity != 0)
    fail(ErrorKind::Invalid, "uniform is ", uniform, ", but ", info.name, " has ", info.arity,
         " operands");
  Program program;
  for (uint16_t at = 0; at < info.arity; ++at) {
    const DType type = operand_dtype(op, dtype, at);
    program.inputs.push_back({type, (uniform >> at & 1) != 0 ? kUniform : kDense});
    program.instructions.push_back({Kind::Load, Op::Add, type, type, at});
  }
  program.instructions.push_back({Kind::Map, op, dtype, result, 0, {0, 1, 2}});
  program.outputs.push_back({info.arity, result});
  return program;
}

Program reduction_of(Op op, DType dtype) {
  if (!has_trait(op, kReduces) || !contains(info_of(op).dtypes, dtype) || is_half(dtype)) {
    fail(ErrorKind::Type, "there is no reduction by ", info_of(op).name, " of ", dtype);
  }
  return {{{dtype, kDense}}, {{Kind::Load, Op::Add, dtype, dtype}}, {{0, dtype}}, op};
}

void keep_in_registers(Func func, const Halide::LoopLevel& turn, const Run& run,
                       const Vectors& vectors) {
  const Var column = func.args()[0];
  func.compute_at(turn)
      .bound_storage(column, run.lanes)
      .vectorize(column, vectors.width_in(run), TailStrategy::Predicate);
  if (vectors.width_in(run) < run.lanes) func.unroll(column);
}

bool Formula::can_fault() const { return std::ranges::any_of(program_.instructions, faults); }

Expr Formula::read(const Instruction& instruction, const Var& column, const Var& row,
                   const Expr& columns) {
  auto& input = *inputs_[instruction.port];
  const int step = program_.inputs[instruction.port].step;
  set_layout(input, step == kUniform ? Expr() : step);
  if (instruction.kind == Kind::Gather) {
    auto& offsets = *inputs_[program_.instructions[instruction.args[0]].port];
    return gathered_ahead(input, offsets, column, row, columns);
  }
  return step == kUniform ? input(row) : input(column, row);
}

Values Formula::evaluate(const Var& column, const Var& row, const Expr& columns) {
  Values funcs{Func("results")};
  const auto keep = [&](const Expr& value) -> Expr {
    funcs.shared.emplace_back("shared")(column, row) = value;
    return funcs.shared.back()(column, row);
  };
  const std::vector<bool> uniform = find_uniform(program_);
  const std::vector<bool> kept = find_kept(program_);
  Exprs values;
  std::vector<Check> checks;
  for (const Instruction& instruction : program_.instructions) {
    const auto& [kind, op, dtype, result, port, args] = instruction;
    Exprs operands;
    unsigned uniform_operands = 0;
    for (const size_t argument : arguments_of(instruction)) {
      uniform_operands |= unsigned{uniform[argument]} << operands.size();
      operands.push_back(values[argument]);
    }
    const Outcome outcome = kind == Kind::Map ? apply(op, dtype, result, operands, uniform_operands)
                                              : Outcome{read(instruction, column, row, columns)};
    if (faults(instruction)) {
      checks.push_back({outcome.faulty, static_cast<int>(values.size()),
                        to_stored(operands[0], dtype),
                        to_stored(operands[1], operand_dtype(op, dtype, 1))});
    }
    values.push_back(kept[values.size()] ? keep(outcome.value) : outcome.value);
  }
  Exprs outputs;
  for (const Result& output : program_.outputs)
    outputs.push_back(to_stored(values[output.instruction], output.dtype));
  // Reports hang on an output, since the simplifier may drop their own values, as in a / b - a / b.
  for (const Check& check : checks) outputs[0] = report_fault(outputs[0], *fault_, check);
  funcs.results(column, row) = Halide::Tuple(outputs);
  return funcs;
}

// A vector is a register of the widest type, or as many as it takes for math to fill one.
Vectors Formula::vectors() const {
  const std::vector<bool> uniform = find_uniform(program_);
  int widest = 1;
  int narrowest = 8;  // Of those in memory.
  int math_lanes = 1;
  int cost = 0;
  const bool selects = std::ranges::count(program_.instructions, Op::Where, &Instruction::op) > 0;
  bool joins_masks = false;
  for (size_t at = 0; const Instruction& instruction : program_.instructions) {
    if (uniform[at++]) continue;
    const auto& [kind, op, dtype, result, port, args] = instruction;
    const bool widens = kind == Kind::Map && op != Op::Where;
    for (const DType type : {dtype, result})
      widest = std::max(widest, size_of(widens ? widened(type) : type));
    if (kind != Kind::Map) narrowest = std::min(narrowest, size_of(result));
    if (cost_of(instruction) == kCostlyWeight)
      math_lanes = std::max(math_lanes, lanes_of(size_of(widened(dtype))));
    cost += cost_of(instruction);
    joins_masks |=
        selects && kind == Kind::Map && op != Op::Where && op != Op::Cast && dtype == DType::Bool;
    joins_masks |= faults(instruction) && op != Op::Index && op != Op::Pow;
  }
  for (const Result& output : program_.outputs) {
    widest = std::max(widest, size_of(output.dtype));
    narrowest = std::min(narrowest, size_of(output.dtype));
  }
  const bool ordered = program_.reduce && is_ordered(*program_.reduce, program_.outputs[0].dtype);
  const int lanes = std::max({lanes_of(widest), math_lanes, ordered ? int{kReduceLanes} : 1});
  // Halide masks no load that skips elements.
  const bool dense =
      std::ranges::none_of(program_.inputs, [](KernelPort port) { return port.step > kDense; });
  // One wide vector is usually best: LLVM interleaves the work of its registers, and packs four
  // comparisons into one store of bytes. But for `a < b || c < d` it also packs both masks into
  // bytes, only to unpack them for a select. Unrolled single vectors avoid that.
  const bool apart = joins_masks && narrowest == widest && math_lanes == 1;
  return {lanes, std::max(1, unroll_for(cost, math_lanes > 1) * lanes_of(widest) / lanes),
          can_mask(narrowest) && dense, apart};
}

}  // namespace halcast::gen
