// The arithmetic of a reduction: the form that its partial results take, and how two are joined.
#pragma once

#include "generators/exact.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

class Accumulator {
 public:
  // `dtype` is no 16-bit float.
  Accumulator(Op op, DType dtype);

  Expr identity() const;
  Expr from(const Expr& element) const;
  Expr join(const Expr& a, const Expr& b) const;
  Expr to_result(const Expr& total) const;

  const bool ordered;  // Whether the order of the joins can change the result.

 private:
  bool is_ranked() const { return is_float(dtype_) && !is_float(working_); }
  Expr rotation() const;

  Op op_;
  DType dtype_;
  DType working_;
};

}  // namespace halcast::gen
