// What each op of the table computes. It knows nothing of loops or vector widths.
#pragma once

#include "generators/exact.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

struct Outcome {
  Expr value;
  Expr faulty;  // Whether the operands are an error. Undefined if none can be.
};

// Operands and result are as stored in memory, except that a bool may be a Halide bool. `uniform`
// has bit i set if operand i is the same along a row, which makes work on it alone nearly free.
Outcome apply(Op op, DType dtype, DType result, Exprs operands, unsigned uniform = 0);

// The value that leaves any other as it is under a reducing op.
Expr identity_of(Op op, Type type);

}  // namespace halcast::gen
