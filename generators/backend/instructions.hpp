// The half of the lowering pass that rewrites single expressions: instructions for whole vectors,
// shuffles and addresses. Operands of instructions are variables, since each may be used twice.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generators/markers.hpp"

namespace halcast::gen {

Expr marker(const std::string& name, Type type, const Exprs& arguments);

// Whether a call of that name and type is one for `expand_instruction`.
bool is_instruction(const std::string& name, Type type);
Expr expand_instruction(const std::string& name, const Exprs& operands);

// LLVM's intrinsic whose name ends in the type of its first operand, as "fma.v8f32" does.
Expr overloaded(const std::string& name, Type result, const Exprs& operands);

// One lane of a broadcast. Any other vector stays as it is.
Expr least_lanes(const Expr& a);
// The bitwise or of the lanes, as a scalar.
Expr union_of_lanes(const Expr& vector);

// The Load of what lies `offset` elements beyond that which `element`, a Load, reads.
Expr load_beyond(const Expr& element, const Expr& offset);

// A shuffle of `sources` as one for each register of its result, which LLVM lowers far better.
// Needs: that LLVM splits wide shuffles so.
Expr shuffle_by_registers(const Exprs& sources, const std::vector<int>& picks);

// A shuffle of shuffles of a Func on the stack, as one shuffle of whole vectors of it; undefined
// for any other expression. Halide zips two registers through their halves. Needs: that it merges
// those.
Expr merged_shuffle(const Expr& shuffle, const std::function<Expr(const Expr&)>& resolve);

// (x + 3) * stride + rest as (x * stride + rest) + 3 * stride, so that unrolled rows share one
// product. Any other sum stays. Needs: that Halide does so after unrolling, as it does before.
Expr with_shared_product(const Expr& sum);

}  // namespace halcast::gen
