#include "generators/schedule/program_kernel.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "generators/control.hpp"
#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"
#include "generators/schedule/loops.hpp"
#include "generators/schedule/reduction.hpp"

namespace halcast::gen {
namespace {

using Kind = Instruction::Kind;

constexpr int kCostlyWeight = 16;  // Of a math function, in cheap ops.

std::span<const uint16_t> arguments_of(const Instruction& instruction) {
  if (instruction.kind == Kind::Map)
    return {instruction.args.data(), info_of(instruction.op).arity};
  return {instruction.args.data(), instruction.kind == Kind::Gather ? size_t{1} : 0};
}

// A division has a long latency but few instructions.
int cost_of(const Instruction& map) {
  if (has_trait(map.op, kCostly) && is_float(map.dtype)) return kCostlyWeight;
  return has_trait(map.op, kFaults) ? kCostlyWeight / 2 : 1;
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

// Unrolling pays for the loop, and interleaves chains that are too long for the CPU to overlap by
// itself, which is worth some spills. Longer programs have work to overlap within one vector.
int unroll_for(int cost) {
  if (cost > 32 * kCostlyWeight) return 1;
  const int deep = target_isa() == Isa::Avx512 ? kCostlyWeight : 2 * kCostlyWeight;
  return cost >= deep && cost <= 6 * kCostlyWeight ? 8 : 4;
}

// The first fault stays.
void report_fault(Value fault, size_t instruction, Value faulty, const Values& operands) {
  const auto field = [](size_t offset) { return offset / sizeof(int64_t); };
  when(rarely(any(faulty)), [&] {
    for_each_lane(faulty, {operands[0], operands[1]}, [&](Value /*lane*/, const Values& values) {
      when(load(DType::Int64, fault, field(offsetof(Fault, instruction))) < 0, [&] {
        store(constant(DType::Int64, instruction), fault, field(offsetof(Fault, instruction)));
        store(convert(DType::Int64, values[0]), fault, field(offsetof(Fault, first)));
        store(convert(DType::Int64, values[1]), fault, field(offsetof(Fault, second)));
      });
    });
  });
}

class Emitter {
 public:
  Emitter(const Program& program, const KernelArguments& arguments)
      : program_(program), arguments_(arguments), uniform_(find_uniform(program)) {
    for (size_t at = 0; at < program.inputs.size() + program.outputs.size(); ++at) {
      operands_.push_back(read_operand(arguments, at));
    }
  }

  void emit() const {
    const Schedule schedule = choose_schedule();
    if (register_bytes() > 16 && cost() >= kCostlyWeight / 2) align_stack();
    // Stepped, since LLVM would multiply a row's number by each stride.
    std::vector<Local> cursors;
    for (const Strided& operand : operands_) cursors.emplace_back(operand.address);
    repeat(arguments_.rows, [&](Value number) {
      Values addresses;
      for (const Local& cursor : cursors) addresses.push_back(cursor.get());
      emit_row(number, addresses, schedule);
      const Values next = advance(addresses, 1);
      for (size_t at = 0; at < cursors.size(); ++at) cursors[at].set(next[at]);
    });
  }

 private:
  // The instructions' values in one row: at first the uniform ones, then those of a span too.
  struct Row {
    Values addresses;  // Of each operand.
    Values values;
  };

  size_t size() const { return program_.instructions.size(); }
  Step step_of(const Instruction& instruction) const {
    return program_.inputs[instruction.port].step;
  }

  bool loads_each_lane(size_t at) const {
    const Instruction& instruction = program_.instructions[at];
    if (instruction.kind == Kind::Map || instruction.kind == Kind::Count) return false;
    return step_of(instruction) == kAnyStep ||
           (instruction.kind == Kind::Gather && !uniform_[instruction.args[0]]);
  }

  bool gathers_rows(size_t at) const {
    return program_.instructions[at].kind == Kind::Gather && !uniform_[at] && !loads_each_lane(at);
  }

  // Of one element, in cheap ops.
  int cost() const {
    int total = 0;
    for (size_t at = 0; at < size(); ++at) {
      const Instruction& instruction = program_.instructions[at];
      if (uniform_[at] || instruction.kind != Kind::Map) continue;
      total += cost_of(instruction);
    }
    return total;
  }

  // A vector is a register of the widest type, or as many as it takes for math to fill one.
  Schedule choose_schedule() const {
    int widest = 1;
    int narrowest = 8;  // Of those in memory.
    int math_lanes = 1;
    bool by_lane = false;
    for (size_t at = 0; at < size(); ++at) {
      if (uniform_[at]) continue;
      const auto& [kind, op, dtype, result, port, args] = program_.instructions[at];
      const bool widens = kind == Kind::Map && op != Op::Where;
      for (const DType type : {dtype, result}) {
        widest = std::max(widest, size_of(widens ? widened(type) : type));
      }
      if (kind != Kind::Map) narrowest = std::min(narrowest, size_of(result));
      if (kind == Kind::Map && cost_of(program_.instructions[at]) == kCostlyWeight) {
        math_lanes = std::max(math_lanes, register_bytes() / size_of(widened(dtype)));
      }
      by_lane |= loads_each_lane(at);
    }
    bool ordered = false;
    for (const auto& [instruction, reduce, dtype] : program_.outputs) {
      widest = std::max(widest, size_of(dtype));
      if (!reduce) narrowest = std::min(narrowest, size_of(dtype));
      ordered |= reduce && is_ordered(*reduce, dtype);
    }

    const int unroll = by_lane ? 1 : unroll_for(cost());
    const int natural = register_bytes() / widest;
    const int lanes = std::max({natural, math_lanes, ordered ? int{kReduceLanes} : 1});
    return {lanes, std::max(1, unroll * natural / lanes), can_mask(narrowest) && !by_lane};
  }

  Value column_stride(const Instruction& instruction) const {
    const auto [dtype, step] = program_.inputs[instruction.port];
    if (step == kAnyStep) return operands_[instruction.port].column_stride;
    return constant(DType::Int64, step * size_of(dtype));
  }

  Value offset_of(const Instruction& instruction, const Row& row) const {
    if (instruction.kind != Kind::Gather) return constant(DType::Int64, 0);
    return as_signed(row.values[instruction.args[0]]);
  }

  // Where the elements start, unless each has an offset of its own.
  Value start_of(const Instruction& instruction, const Row& row) const {
    return row.addresses[instruction.port] +
           offset_of(instruction, row) * size_of(program_.inputs[instruction.port].dtype);
  }

  Value fetch(size_t at, const Row& row, const Span& span) const {
    const Instruction& instruction = program_.instructions[at];
    const DType dtype = stored_as(program_.inputs[instruction.port].dtype);
    if (!loads_each_lane(at)) {
      return load_span(dtype, start_of(instruction, row), step_of(instruction), span);
    }
    const Value stride = column_stride(instruction);
    const Value first = row.addresses[instruction.port] + span.first * stride;
    Values lanes;
    for (int lane = 0; lane < span.lanes; ++lane) {
      lanes.push_back(
          load(dtype, first + lane * stride, slice(offset_of(instruction, row), lane, 1)));
    }
    return concat(lanes);
  }

  Value count(const Instruction& instruction, const Row& row, const Span& span) const {
    const Value stride = column_stride(instruction);
    return row.addresses[instruction.port] + span.first * stride +
           lane_numbers(DType::Int64, span.lanes) * stride;
  }

  Value map(size_t at, const Row& row, const Span& span, bool reports) const {
    const Instruction& instruction = program_.instructions[at];
    Values operands;
    for (const size_t argument : arguments_of(instruction)) {
      const DType dtype = operand_dtype(instruction.op, instruction.dtype, operands.size());
      const Value value = row.values[argument];
      operands.push_back(dtype == DType::Bool ? value : to_stored(value, dtype));
    }
    const auto [value, faulty] =
        apply(instruction.op, instruction.dtype, instruction.result, operands);
    if (faulty && reports) {
      const std::optional<Value> mask = span.mask();
      report_fault(arguments_.fault, at, mask ? *faulty && *mask : *faulty, operands);
    }
    return value;
  }

  Value evaluate(size_t at, const Row& row, const Span& span, bool reports) const {
    const Instruction& instruction = program_.instructions[at];
    if (instruction.kind == Kind::Map) return map(at, row, span, reports);
    return instruction.kind == Kind::Count ? count(instruction, row, span) : fetch(at, row, span);
  }

  Values advance(Values addresses, Value rows) const {
    for (size_t at = 0; at < addresses.size(); ++at) {
      addresses[at] = addresses[at] + rows * operands_[at].row_stride;
    }
    return addresses;
  }

  Row start_row(const Values& addresses, bool reports) const {
    Row row = {addresses, Values(size())};
    for (size_t at = 0; at < size(); ++at) {
      if (uniform_[at]) row.values[at] = evaluate(at, row, {constant(DType::Int64, 0)}, reports);
    }
    return row;
  }

  // The starts of rows that a later turn will gather, which the CPU cannot foresee.
  std::map<size_t, Value> look_ahead(Value number, const Values& addresses) const {
    std::map<size_t, Value> starts;
    std::optional<Row> later;
    for (size_t at = 0; at < size(); ++at) {
      if (!gathers_rows(at)) continue;
      if (!later) {
        const Value distance = select(arguments_.columns > 128, 2, constant(DType::Int64, 12));
        later =
            start_row(advance(addresses, fast_min(distance, arguments_.rows - 1 - number)), false);
      }
      starts.emplace(at, start_of(program_.instructions[at], *later));
    }
    return starts;
  }

  void prefetch_span(const Instruction& instruction, Value start, const Span& span) const {
    const int stride = step_of(instruction) * size_of(program_.inputs[instruction.port].dtype);
    for (int offset = 0; offset < span.lanes * stride; offset += kLineBytes) {
      prefetch(start + span.first * stride + offset);
    }
  }

  void emit_row(Value number, const Values& addresses, const Schedule& schedule) const {
    Row row = start_row(addresses, true);
    const std::map<size_t, Value> ahead = look_ahead(number, addresses);
    std::map<size_t, Reduction> reductions;
    for (size_t at = 0; at < program_.outputs.size(); ++at) {
      const auto& [instruction, reduce, dtype] = program_.outputs[at];
      if (!reduce) continue;
      const int lanes = is_ordered(*reduce, dtype) ? int{kReduceLanes} : schedule.lanes;
      reductions.try_emplace(at, *reduce, dtype, lanes);
    }
    const auto output = [&](size_t at) { return addresses[program_.inputs.size() + at]; };

    for_each_span(arguments_.columns, schedule, [&](const Span& span) {
      for (const auto& [at, start] : ahead) prefetch_span(program_.instructions[at], start, span);
      for (size_t at = 0; at < size(); ++at) {
        if (!uniform_[at]) row.values[at] = evaluate(at, row, span, true);
      }
      for (size_t at = 0; at < program_.outputs.size(); ++at) {
        const auto& [instruction, reduce, dtype] = program_.outputs[at];
        if (reduce) {
          reductions.at(at).take(row.values[instruction], span);
        } else {
          store_span(to_stored(row.values[instruction], dtype), output(at), span);
        }
      }
    });
    for (const auto& [at, reduction] : reductions) {
      store(to_stored(reduction.result(), program_.outputs[at].dtype), output(at), 0);
    }
  }

  const Program& program_;
  const KernelArguments& arguments_;
  std::vector<bool> uniform_;
  std::vector<Strided> operands_;
};

}  // namespace

KernelDefinition define_kernel(std::string symbol, Program program) {
  return {std::move(symbol), [program = std::move(program)](const KernelArguments& arguments) {
            Emitter(program, arguments).emit();
          }};
}

}  // namespace halcast::gen
