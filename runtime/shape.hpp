// Arithmetic on shapes. Each function throws an Error that shows the values if they are invalid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "halcast/tensor.hpp"
#include "runtime/sizes/size.hpp"

namespace halcast {

using Ints = std::span<const int64_t>;

// Leaves room to turn any element offset into bytes without overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

// Refuses a negative extent, a rank above kMaxRank and a count above kMaxElements.
int64_t element_count(Ints shape);
Size element_count(SizeList shape);

Dims row_major_strides(Ints shape);
Sizes row_major_strides(SizeList shape);

// True too if `strides` is empty.
bool is_row_major(SizeList shape, SizeList strides);

// The shape that `a` and `b` broadcast to, aligned at their last axes.
Dims broadcast_shape(Ints a, Ints b);
Sizes broadcast_shape(SizeList a, SizeList b);

// Maps -rank..rank-1 to 0..rank-1.
size_t normalize_axis(int64_t axis, size_t rank);

// The same for each of `axes`, in their order. Refuses an axis that is named twice.
Dims normalize_axes(Ints axes, size_t rank);

// The axes from `first` up to `last`.
Dims axis_range(size_t first, size_t last);

// The rules below only move extents about, so they serve any kind of them: integers, Sizes, and the
// expressions of shape inference. Their axes are normalized.

// `shape` with its axes first..last-1 replaced by `middle`.
template <typename Shape>
Shape spliced(const Shape& shape, size_t first, size_t last, const Shape& middle) {
  Shape result(shape.begin(), shape.begin() + first);
  result.append(middle);
  result.append(std::span(shape).subspan(last));
  return result;
}

template <typename Shape>
Shape gathered_shape(const Shape& data, const Shape& indices, size_t axis) {
  return spliced(data, axis, axis + 1, indices);
}

// Of gather_nd, where the last axis of `indices` holds `depth` coordinates.
template <typename Shape>
Shape gathered_points_shape(const Shape& data, Shape indices, size_t batch_dims, size_t depth) {
  indices.pop_back();
  return spliced(data, 0, batch_dims + depth, indices);
}

template <typename Shape>
Shape reduced_shape(const Shape& shape, Ints axes, bool keep_dims) {
  Shape result;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      result.push_back(shape[axis]);
    } else if (keep_dims) {
      result.push_back({1});
    }
  }
  return result;
}

template <typename Shape>
Shape permuted(const Shape& shape, Ints axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(shape[axis]);
  return result;
}

}  // namespace halcast
