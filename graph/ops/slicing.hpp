// ONNX's rule for the bounds of a slice, and what the rewrites ask of Slice, Pad and Transpose.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "graph/ops/site.hpp"

namespace halcast::ops {

inline constexpr List kPads{"pads", 11, 1};

// Int is int64_t or Size.
template <typename Int = int64_t>
struct Stretch {
  Int start = 0;
  Int count = 0;
  int64_t step = 1;
};

// Takes any bounds and any step but 0, with no overflow.
template <typename Int>
Stretch<Int> clamp_slice(Int extent, std::type_identity_t<Int> start, std::type_identity_t<Int> end,
                         int64_t step) {
  if (extent == 0) return {};
  if (step > extent || step < -extent) step = Size(step < 0 ? -extent : extent).pinned();
  const int64_t back = step < 0 ? 1 : 0;
  const auto place = [&](Int bound, Int least) {
    if (bound < -extent) return least;
    return std::min<Int>(bound < 0 ? bound + extent : bound, extent - back);
  };
  start = place(start, 0);
  end = place(end, -back);
  const Int distance = step < 0 ? start - end : end - start;
  if (distance <= 0) return {};
  return {start, (distance - 1) / std::abs(step) + 1, step};
}

// One axis of a Slice node.
struct AxisSlice {
  size_t axis;
  Expr start;
  Expr end;
  int64_t step;
};

// None if they are not known before a run.
std::optional<std::vector<AxisSlice>> slices_of(const Site& site);

// What a slice takes of an axis, if all of that is constant.
std::optional<Stretch<>> stretch_of(const AxisSlice& slice, Expr extent);

// Normalized. Throws Error if the attribute is no permutation.
Dims permutation_of(const Node& transpose, size_t rank);

}  // namespace halcast::ops
