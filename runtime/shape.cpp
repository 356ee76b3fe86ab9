#include "runtime/shape.hpp"

#include <algorithm>

#include "runtime/fail.hpp"

namespace halcast {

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

Dims row_major_strides(Ints shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool is_row_major(Ints shape, Ints strides) {
  int64_t expected = 1;
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

Dims broadcast_shape(Ints a, Ints b) {
  Dims shape(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    if (x != y && x != 1 && y != 1) {
      fail(ErrorKind::Shape, "shapes ", a, " and ", b, " do not broadcast: ", x, " against ", y,
           " on ", back == 1 ? "the last axis" : text_of("axis -", back));
    }
    shape[shape.size() - back] = x == 1 ? y : x;
  }
  return shape;
}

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

}  // namespace halcast
