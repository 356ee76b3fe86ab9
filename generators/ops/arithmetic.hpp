// What each op of the table computes. It knows nothing of loops or vector widths.
#pragma once

#include <functional>

#include "generators/exact.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

struct Outcome {
  Expr value;
  Expr faulty;  // Whether the operands are an error. Undefined if none can be.
};

// What the one user's op computes, in the program that halcast_add_op builds to generate it.
inline std::function<Expr(const Exprs&)> custom_expression;

// Operands and result are as stored in memory, except that a bool may be a Halide bool. `uniform`
// has bit i set if operand i is the same along a row, which makes work on it alone nearly free.
Outcome apply(Op op, DType dtype, DType result, Exprs operands, unsigned uniform = 0);

}  // namespace halcast::gen
