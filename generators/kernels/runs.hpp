// Covers a row with vectors of falling width, so that no column is computed twice or in vain.
// ShiftInwards would apply an op twice where it works in place, and one masked tail as wide as the
// main loop would cost a row of 130 elements as much as one of 256.
#pragma once

#include <Halide.h>

#include <string>
#include <vector>

namespace halcast::gen {

// Columns that one loop handles, `lanes` in each iteration or *turn*. Only the last run of a row
// may be ragged: it has fewer columns than lanes.
struct Run {
  Halide::Expr first;
  Halide::Expr count;
  int lanes;
  bool ragged = false;
};

// `unroll` vectors of `lanes` at a time, then a quarter as many, and so on down to one, then the
// rest. With 16 lanes and an unroll of 8, 179 columns are runs of 128, 32, 16 and 3. If the rest
// cannot be `masked`, it is part of a vector and then scalars.
inline std::vector<Run> runs_of(const Halide::Expr& columns, int lanes, int unroll, bool masked) {
  std::vector<Run> runs;
  Halide::Expr done = 0;
  Halide::Expr left = columns;
  const auto add_run = [&](int width) {
    runs.push_back({done, left / width * width, width});
    done = columns / width * width;
    left = columns % width;
  };
  for (int vectors = unroll; vectors > 1; vectors /= 4) add_run(vectors * lanes);
  add_run(lanes);
  if (!masked && lanes > 4) add_run(std::max(lanes / 4, 4));
  runs.push_back({done, left, masked ? lanes : 1, /*ragged=*/masked});
  return runs;
}

}  // namespace halcast::gen
