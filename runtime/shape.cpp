#include "runtime/shape.hpp"

#include <algorithm>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

template <typename Int>
SmallVector<Int, 6> strides_for(std::span<const Int> shape) {
  SmallVector<Int, 6> strides(shape.size());
  Int stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

template <typename Int>
SmallVector<Int, 6> broadcast(std::span<const Int> a, std::span<const Int> b) {
  SmallVector<Int, 6> shape(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= shape.size(); ++back) {
    const Int x = back <= a.size() ? a[a.size() - back] : 1;
    const Int y = back <= b.size() ? b[b.size() - back] : 1;
    if (x != 1 && y != 1 && x != y) {
      fail(ErrorKind::Shape, "shapes ", a, " and ", b, " do not broadcast: ", x, " against ", y,
           " on ", back == 1 ? "the last axis" : text_of("axis -", back));
    }
    shape[shape.size() - back] = x == 1 ? y : x;
  }
  return shape;
}

}  // namespace

int64_t element_count(Ints shape) {
  if (shape.size() > kMaxRank) {
    fail(ErrorKind::Shape, "rank ", shape.size(), " is above the limit of ", kMaxRank);
  }
  // Zeros are left out of the product, so that the strides of an empty tensor cannot overflow.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::Shape, "shape ", shape, " has a negative dimension");
    empty |= extent == 0;
    if (extent != 0 && (__builtin_mul_overflow(count, extent, &count) || count > kMaxElements)) {
      fail(ErrorKind::Memory, "shape ", shape, " is too large: it has over 2^56 elements");
    }
  }
  return empty ? 0 : count;
}

Size element_count(SizeList shape) {
  const bool empty = element_count(now(shape)) == 0;
  Size count = 1;
  for (const Size extent : shape) {
    if (extent > 0) count *= extent;
    if (extent.now() == 0) require(extent == 0);
  }
  require(count <= kMaxElements);
  return empty ? 0 : count;
}

Dims row_major_strides(Ints shape) { return strides_for(shape); }
Sizes row_major_strides(SizeList shape) { return strides_for(shape); }

bool is_row_major(SizeList shape, SizeList strides) {
  Size expected = 1;
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (shape[axis] != 1 && !matches(strides[axis], expected)) return false;
    expected *= shape[axis];
  }
  return true;
}

Dims broadcast_shape(Ints a, Ints b) { return broadcast(a, b); }
Sizes broadcast_shape(SizeList a, SizeList b) { return broadcast(a, b); }

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail(ErrorKind::Shape, "axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Dims normalize_axes(Ints axes, size_t rank) {
  Dims result;
  for (const int64_t axis : axes) {
    const auto normal = static_cast<int64_t>(normalize_axis(axis, rank));
    if (std::ranges::count(result, normal) != 0) {
      fail(ErrorKind::Shape, "axes ", axes, " name axis ", normal, " twice");
    }
    result.push_back(normal);
  }
  return result;
}

Dims axis_range(size_t first, size_t last) {
  Dims axes;
  for (size_t axis = first; axis < last; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

}  // namespace halcast
