// What each op of the table computes. It knows nothing of loops or vector widths.
#pragma once

#include <optional>

#include "generators/exact.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

struct Outcome {
  Value value;
  std::optional<Value> faulty;  // The lanes whose operands are an error.
};

// Operands and result are as stored in memory, except that a bool may be a mask.
Outcome apply(Op op, DType dtype, DType result, Values operands);

// The scalar that leaves any other as it is under a reducing op.
Value identity_of(Op op, DType dtype);

}  // namespace halcast::gen
