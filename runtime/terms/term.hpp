// Terms: the few primitives that every graph and library call comes down to.
//
// A term is a flat sequence of elements. Shapes live in Array handles, so Reshape is no term at
// all, and every other view or broadcast is one affine map from a term's positions to another's.
#pragma once

#include <cstdint>

#include "halcast/tensor.hpp"
#include "runtime/ops.hpp"
#include "runtime/terms/array.hpp"

namespace halcast {

// Position i, with digits d in the row-major numbering of `extents`, maps to offset + d . strides.
struct Layout {
  Dims extents;
  Dims strides;
  int64_t offset = 0;
};

enum class TermKind : uint8_t {
  Input,     // Memory that each run supplies: input `slot`.
  Constant,  // Memory that the plan holds: constant `slot`.
  Literal,   // One element, whose bits are `slot`.
  Iota,      // Element i is i, as an int64.
  View,      // Element i is args[0][layout(i)].
  Map,       // Element i is op(args[0][i], ...).
  Gather,    // Element i is args[0][layout(i) + args[1][i]].
  Reduce,    // args[0] as [outer, length, inner], reduced with `op` along its middle axis.
  Concat,    // Each of args as [outer, its own width], side by side.
};

struct Term {
  TermKind kind;
  DType dtype = DType::Float32;
  int64_t size = 0;
  SmallVector<TermId, kMaxArity> args = {};
  Op op = Op::Add;
  DType op_dtype = DType::Float32;  // The T of the op's signature.
  Layout layout = {};
  int64_t slot = 0;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  // Filled in by the Builder.
  int64_t row = 1;     // The last extent of the shape that it was made under.
  int64_t source = 0;  // The most elements that it takes from any one input or constant.
  int32_t label = -1;
  int32_t work = 0;      // Rough cost of computing one element from memory; see kCostlyWork.
  bool fed = false;      // It depends on an Input's elements.
  bool reduced = false;  // It is, or is computed element for element from, a Reduce.
};

inline constexpr int32_t kCostlyWork = 10;  // A costly op, where any other counts 1.

constexpr int32_t work_of(Op op, DType dtype) {
  return has_trait(op, is_float(dtype) ? kCostly : kFaults) && op != Op::Index ? kCostlyWork : 1;
}

// For one element, from those of its args.
constexpr int32_t own_work(const Term& term) {
  switch (term.kind) {
    case TermKind::Map: return work_of(term.op, term.op_dtype);
    case TermKind::Gather: return 2;
    case TermKind::Reduce: return static_cast<int32_t>(term.length);
    default: return 0;
  }
}

// The most elements of one value that a tile is made to hold: a row that stays in the L2 cache.
inline constexpr int64_t kMaxWholeElements = 1 << 16;

}  // namespace halcast
