// The schedule for copying dense rows, whose source and target never overlap.
#pragma once

#include "generators/kernels/kernel_generator.hpp"

namespace halcast::gen {

// Specialises `out` for rows of up to `longest` columns, a power of two. The size class is chosen
// once for all rows, and a row is then two moves that may overlap, or one if that is all of it.
inline void specialize_short_rows(Func out, const Var& column, int longest) {
  const Expr columns = out.output_buffer().dim(0).extent();
  const Var move("move");
  const Var lane("lane");
  const Var once("once");
  for (int lanes = longest; lanes >= 1; lanes /= 2) {
    out.specialize(columns == lanes).vectorize(column, lanes, TailStrategy::RoundUp);
    if (lanes == longest || lanes == 1) continue;
    out.specialize(columns > lanes && columns < 2 * lanes)
        .split(column, move, lane, lanes, TailStrategy::ShiftInwards)
        .split(move, once, move, 2, TailStrategy::RoundUp)
        .vectorize(lane)
        .unroll(move)
        .never_partition_all();
  }
}

}  // namespace halcast::gen
