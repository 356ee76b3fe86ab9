// What a kernel computes: a short program of ops over a block of rows.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/ops.hpp"

namespace halcast {

// An operand's column stride, in elements, as the kernel may assume it.
using ColumnStep = int8_t;
inline constexpr ColumnStep kReversed = -1;
inline constexpr ColumnStep kUniform = 0;  // One value for each row.
inline constexpr ColumnStep kDense = 1;
inline constexpr ColumnStep kMaxStep = 4;  // Steps up to this are loaded with vector shuffles.

// An operand of a kernel.
struct KernelPort {
  DType dtype;
  ColumnStep step;
  auto operator<=>(const KernelPort&) const = default;
};

// Arguments are places of earlier instructions. One of another dtype than the instruction takes,
// but of the same size, is taken bit for bit.
struct Instruction {
  enum class Kind : uint8_t {
    Load,    // The element of input `port`.
    Gather,  // The element that lies args[0] elements beyond that one: a Load of a uniform int64.
    Map,     // `op` of type `dtype` on `args`.
  };
  Kind kind;
  Op op = Op::Add;
  DType dtype;
  DType result;
  uint16_t port = 0;
  std::array<uint16_t, kMaxArity> args = {};
  auto operator<=>(const Instruction&) const = default;
};

// Whether the order of a reduction can change its result.
constexpr bool is_ordered(Op op, DType dtype) {
  return is_float(dtype) && (op == Op::Add || op == Op::Mul);
}

struct Result {
  uint16_t instruction;
  DType dtype;
  auto operator<=>(const Result&) const = default;
};

struct Program {
  std::vector<KernelPort> inputs;
  std::vector<Instruction> instructions;
  std::vector<Result> outputs;
  // Without an op, the outputs are stored densely. With one there is a single output, which is no
  // 16-bit float, and each of its rows is reduced to one element as one block (see kReduceLanes).
  std::optional<Op> reduce;
  auto operator<=>(const Program&) const = default;
};

}  // namespace halcast
