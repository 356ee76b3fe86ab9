#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "generators/kernels/kernels.hpp"
#include "runtime/fail.hpp"
#include "tests/kernels/matrix.hpp"

namespace halcast::test {
namespace {

using Kind = Instruction::Kind;
using enum DType;

struct Draft : Program {
  uint16_t add(const Instruction& instruction) {
    instructions.push_back(instruction);
    return instructions.size() - 1;
  }

  uint16_t read(DType dtype, ColumnStep step, Kind kind = Kind::Load, uint16_t offset = 0) {
    inputs.push_back({dtype, step});
    return add({kind, Op::Add, dtype, dtype, static_cast<uint16_t>(inputs.size() - 1), {offset}});
  }

  // The op's type is that of the operand that decides it.
  uint16_t map(Op op, std::array<uint16_t, kMaxArity> args) {
    const DType dtype = dtype_of(args[op == Op::Where ? 1 : 0]);
    return add({Kind::Map, op, dtype, result_dtype(op, dtype), 0, args});
  }

  uint16_t cast(uint16_t value, DType to) {
    return dtype_of(value) == to ? value
                                 : add({Kind::Map, Op::Cast, dtype_of(value), to, 0, {value}});
  }

  void output(uint16_t value) { outputs.push_back({value, dtype_of(value)}); }

  Program reduced(uint16_t value, Op op) const {
    return {inputs, instructions, {{value, dtype_of(value)}}, op};
  }

  DType dtype_of(uint16_t value) const { return instructions[value].result; }
};

// Math has no one right answer, so a compiled kernel must give the prebuilt kernel's.
Bits prebuilt(const Catalogue& catalogue, Op op, DType dtype, Arguments arguments) {
  const DType wide = widened(dtype);
  Bits result = 0;
  std::vector<Operand> operands;
  for (Bits& bits : std::span(arguments).first(info_of(op).arity)) {
    if (wide != dtype) bits = encode(wide, decode(dtype, bits));
    operands.push_back({reinterpret_cast<uint64_t>(&bits)});
  }
  operands.push_back({reinterpret_cast<uint64_t>(&result)});
  catalogue.find(map_key(op, wide, wide, 0))(operands.data(), 1, 1, nullptr);
  return encode(dtype, decode(wide, result));
}

// The value of every instruction at one element, or none if it faults.
std::optional<std::vector<Bits>> interpret(const Catalogue& catalogue, const Program& program,
                                           const std::vector<Operand>& operands, int64_t row,
                                           int64_t column) {
  std::vector<Bits> values(program.instructions.size());
  for (size_t at = 0; const auto& [kind, op, dtype, result, port, args] : program.instructions) {
    Bits& value = values[at++];
    const Arguments arguments = {values[args[0]], values[args[1]], values[args[2]]};
    const auto [start, row_stride, column_stride] = operands[port];
    const uint64_t address = start + row * row_stride + column * column_stride;
    if (kind != Kind::Map) {
      const uint64_t offset = kind == Kind::Gather ? arguments[0] * size_of(dtype) : 0;
      std::memcpy(&value, reinterpret_cast<const void*>(address + offset), size_of(dtype));
    } else if (is_approximate(op, dtype)) {
      value = prebuilt(catalogue, op, dtype, arguments);
    } else if (const std::optional<Bits> exact = evaluate(op, dtype, result, arguments)) {
      value = *exact;
    } else {
      return std::nullopt;
    }
  }
  return values;
}

constexpr int64_t kRows = 3;
constexpr int64_t kMaxOffset = 2;

using Filler = std::function<Bits(size_t port, DType dtype, std::mt19937_64& random)>;

Bits any_value(size_t /*port*/, DType dtype, std::mt19937_64& random) {
  const std::vector<Bits> edges = edge_values(dtype);
  return random() % 16 == 0 ? edges[random() % edges.size()] : random_value(dtype, random);
}

void check_call(const Catalogue& catalogue, const Program& program, Kernel kernel, int64_t columns,
                const Filler& filler) {
  std::mt19937_64 random(columns);
  const Placement placement = kPlacements[columns % kPlacements.size()];
  std::vector<Matrix> matrices;
  for (size_t port = 0; const auto& [dtype, step] : program.inputs) {
    const bool is_table =
        std::ranges::any_of(program.instructions, [&](const Instruction& instruction) {
          return instruction.kind == Kind::Gather && instruction.port == port;
        });
    matrices
        .emplace_back(spaced(dtype, kRows, columns + (is_table ? kMaxOffset : 0), step), placement)
        .fill([&, type = dtype](int64_t, int64_t) { return filler(port, type, random); });
    ++port;
  }
  for (const Result& result : program.outputs) {
    matrices.emplace_back(spaced(result.dtype, kRows, program.reduce ? 1 : columns), placement);
  }
  std::vector<Operand> operands(matrices.size());
  std::ranges::transform(matrices, operands.begin(), &Matrix::operand);
  Fault fault;
  kernel(operands.data(), kRows, columns, &fault);

  const std::span outputs = std::span(matrices).subspan(program.inputs.size());
  std::vector<std::vector<Bits>> elements;
  for (int64_t at = 0; at < kRows * columns; ++at) {
    const auto values = interpret(catalogue, program, operands, at / columns, at % columns);
    if (!values) {
      EXPECT_GE(fault.instruction, 0);
      return;
    }
    elements.push_back(*values);
  }
  ASSERT_EQ(fault.instruction, -1);
  for (size_t at = 0; at < outputs.size(); ++at) {
    const auto& [instruction, dtype] = program.outputs[at];
    for (int64_t row = 0; row < kRows; ++row) {
      std::vector<Bits> expected(columns);
      for (int64_t column = 0; column < columns; ++column)
        expected[column] = elements[row * columns + column][instruction];
      if (program.reduce) expected = {reduce(*program.reduce, dtype, expected)};
      for (int64_t column = 0; column < std::ssize(expected); ++column) {
        ASSERT_TRUE(same(dtype, outputs[at].at(row, column), expected[column]))
            << text_of("output ", at, " at ", row, ", ", column, " has bits ",
                       outputs[at].at(row, column), ", not ", expected[column]);
      }
    }
    ASSERT_TRUE(outputs[at].gaps_are_untouched());
  }
}

void check(const Program& program, const Filler& filler = any_value) {
  for (const Catalogue* catalogue : usable_catalogues()) {
    const gen::LoadedKernel loaded =
        gen::compile_and_load(gen::define_kernel("tested", program), catalogue->isa);
    for (const int64_t columns : row_lengths()) {
      SCOPED_TRACE(text_of(name_of(catalogue->isa), ", ", columns, " columns"));
      check_call(*catalogue, program, loaded.kernel, columns, filler);
      if (testing::Test::HasFailure()) return;
    }
  }
}

TEST(Compiled, AProductAndASumAreRoundedApart) {
  for (const DType dtype : {Float16, BFloat16, Float32, Float64}) {
    Draft p;
    const uint16_t x = p.read(dtype, kDense);
    const uint16_t y = p.read(dtype, kUniform);
    p.output(p.map(Op::Sub, {p.map(Op::Add, {p.map(Op::Mul, {x, y}), x}), x}));
    check(p);
  }
}

TEST(Compiled, ReductionsJoinTheirProducers) {
  Draft p;
  const uint16_t x = p.read(Float32, kDense);
  const uint16_t y = p.map(Op::Tanh, {p.map(Op::Sub, {x, p.read(Float32, kUniform)})});
  check(p.reduced(y, Op::Add));
  check(p.reduced(y, Op::Max));
  const uint16_t wide = p.cast(y, Float64);
  check(p.reduced(wide, Op::Mul));
  const uint16_t is_nan = p.map(Op::IsNaN, {y});
  check(p.reduced(is_nan, Op::Max));
}

TEST(Compiled, OutputsMayOverwriteEachOthersInputs) {
  Draft p;
  const uint16_t a = p.read(Int32, kDense);
  const uint16_t b = p.read(Int32, kDense);
  p.output(p.map(Op::Add, {a, b}));
  p.output(p.map(Op::Sub, {a, b}));
  for (const Catalogue* catalogue : usable_catalogues()) {
    std::vector<int32_t> x(kLongestRow, 7);
    std::vector<int32_t> y(kLongestRow, 2);
    const Operand first{reinterpret_cast<uint64_t>(x.data())};
    const Operand second{reinterpret_cast<uint64_t>(y.data())};
    const std::array operands{first, second, first, second};
    gen::compile_and_load(gen::define_kernel("tested", p), catalogue->isa)
        .kernel(operands.data(), 1, kLongestRow, nullptr);
    EXPECT_EQ(x, std::vector(kLongestRow, 9));
    EXPECT_EQ(y, std::vector(kLongestRow, 5));
  }
}

TEST(Compiled, AFaultIsReportedEvenIfItsValueCancels) {
  Draft p;
  const uint16_t quotient = p.map(Op::Div, {p.read(UInt16, kDense), p.read(UInt16, kDense)});
  p.output(p.map(Op::Sub, {quotient, quotient}));
  check(p, [](size_t /*port*/, DType /*dtype*/, std::mt19937_64& random) { return random() % 99; });
}

TEST(Compiled, UniformValuesFillAndReduceARow) {
  Draft p;
  const uint16_t y = p.map(Op::Exp, {p.read(Float32, kUniform)});
  p.output(y);
  check(p);
  check(p.reduced(y, Op::Add));
}

TEST(Compiled, GatheredRowsJoinTheirReaders) {
  for (const ColumnStep step : {kDense, kMaxStep}) {
    Draft p;
    const uint16_t rows = p.read(Float32, kDense, Kind::Gather, p.read(Int64, kUniform));
    const uint16_t y = p.map(Op::Sub, {rows, p.read(Float32, step)});
    p.output(y);
    const auto filler = [](size_t port, DType dtype, std::mt19937_64& random) -> Bits {
      return port == 0 ? random() % (kMaxOffset + 1) : random_value(dtype, random);
    };
    check(p, filler);
    check(p.reduced(y, Op::Add), filler);
  }
}

Draft random_program(std::mt19937_64& random) {
  Draft p;
  const auto any_dtype = [&] { return kDTypes[random() % kDTypes.size()].dtype; };
  const auto earlier = [&] { return static_cast<uint16_t>(random() % p.instructions.size()); };
  for (int input = 0; input < 3; ++input)
    p.read(any_dtype(), static_cast<ColumnStep>(random() % (kMaxStep + 1)));
  for (int ops = 0; ops < 6;) {
    const OpInfo& info = kOps[random() % kOps.size()];
    const DType dtype = any_dtype();
    if (!contains(info.dtypes, dtype) || info.op == Op::Cast || info.op == Op::Index) continue;
    std::array<uint16_t, kMaxArity> args = {};
    for (size_t at = 0; at < info.arity; ++at)
      args[at] = p.cast(earlier(), operand_dtype(info.op, dtype, at));
    p.output(p.map(info.op, args));
    ++ops;
  }
  return p;
}

TEST(Compiled, RandomProgramsMatchTheOracle) {
  for (int seed = 0; seed < 16 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Draft program = random_program(random);
    check(program);
    const uint16_t last = program.outputs.back().instruction;
    const uint16_t terms = program.cast(last, widened(program.dtype_of(last)));
    const bool sums = seed % 2 == 0 && program.dtype_of(terms) != Bool;
    check(program.reduced(terms, sums ? Op::Add : Op::Min));
  }
}

}  // namespace
}  // namespace halcast::test
