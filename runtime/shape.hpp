// Arithmetic on shapes. Each function throws an Error that shows the values if they are invalid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "halcast/tensor.hpp"

namespace halcast {

using Ints = std::span<const int64_t>;

// Leaves room to turn any element offset into bytes without overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

// Refuses a negative extent, a rank above kMaxRank and a count above kMaxElements.
int64_t element_count(Ints shape);

Dims row_major_strides(Ints shape);

// True too if `strides` is empty.
bool is_row_major(Ints shape, Ints strides);

// The shape that `a` and `b` broadcast to, aligned at their last axes.
Dims broadcast_shape(Ints a, Ints b);

// Maps -rank..rank-1 to 0..rank-1.
size_t normalize_axis(int64_t axis, size_t rank);

// The same for each of `axes`, in their order. Refuses an axis that is named twice.
Dims normalize_axes(Ints axes, size_t rank);

}  // namespace halcast
