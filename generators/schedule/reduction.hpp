// Reduces one row, as its spans go by.
#pragma once

#include "generators/control.hpp"
#include "generators/schedule/loops.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

class Reduction {
 public:
  // Spans are scalars, or have a multiple of `lanes`, which is kReduceLanes if is_ordered().
  Reduction(Op op, DType dtype, int lanes);

  void take(Value value, const Span& span) const;
  Value result() const;

 private:
  bool is_ranked() const { return is_float(dtype_) && !is_float(working_); }
  Value combine(Value a, Value b) const;
  Value fold(Value value, int lanes) const;

  Op op_;
  DType dtype_;
  DType working_;  // Of the partial results.
  int lanes_;
  Local partial_;
};

}  // namespace halcast::gen
