#include "graph/ops/arrays.hpp"

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::lower {

Dims axis_range(size_t first, size_t last) {
  Dims axes;
  for (size_t axis = first; axis < last; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

int64_t count_between(const Array& x, size_t first, size_t last) {
  return element_count(Ints(x.shape).subspan(first, last - first));
}

Dims with_extent(Dims shape, size_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Array unsqueeze(const Array& x, size_t axis) {
  Dims shape = x.shape;
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, std::move(shape));
}

Array squeeze(const Array& x, Ints axes) {
  Dims shape;
  for (const int64_t axis : axis_range(0, x.rank())) {
    if (std::ranges::count(axes, axis) == 0) {
      shape.push_back(x.shape[axis]);
    } else if (x.shape[axis] != 1) {
      fail(ErrorKind::Shape, "axis ", axis, " of shape ", x.shape, " is not 1, so it cannot go");
    }
  }
  return reshape(x, std::move(shape));
}

Array align_at(const Array& x, size_t axis, size_t rank) {
  if (axis + x.rank() > rank) {
    fail(ErrorKind::Shape, "shape ", x.shape, " does not fit at axis ", axis, " of rank ", rank);
  }
  Dims shape = x.shape;
  shape.resize(rank - axis, 1);
  return reshape(x, std::move(shape));
}

// [a, b] repeated [r, s] is [1, a, 1, b] expanded to [r, a, s, b]. Axes of 1 are left out, to stay
// within the limit on rank.
Array tile(const Array& x, Ints repeats) {
  Dims before, after, shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t extent = x.shape[axis];
    if (repeats[axis] < 0) fail(ErrorKind::Shape, "repeats ", repeats, " has a negative count");
    shape.push_back(element_count(Dims{repeats[axis], extent}));
    if (repeats[axis] != 1) {
      before.push_back(1);
      after.push_back(repeats[axis]);
    }
    if (extent != 1) {
      before.push_back(extent);
      after.push_back(extent);
    }
  }
  if (element_count(shape) == 0) return expand(like(x, 0), shape);
  return reshape(expand(reshape(x, std::move(before)), after), std::move(shape));
}

Array clamp(const Array& x, double low, double high) { return minimum(maximum(x, low), high); }

void require_rank(std::string_view what, const Array& x, size_t least, size_t most) {
  if (x.rank() >= least && x.rank() <= most) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, " but must have rank ", least,
       most == least      ? ""
       : most == kMaxRank ? " or more"
                          : text_of(" to ", most));
}

void require_shape(std::string_view what, const Array& x, const Dims& shape) {
  if (x.shape == shape) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, " but must have shape ", shape);
}

void require_broadcast_to(std::string_view what, const Array& x, const Dims& shape) {
  if (broadcast_shape(shape, x.shape) == shape) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, ", which does not broadcast to ", shape);
}

void require_length(std::string_view what, Ints list, size_t length) {
  if (list.size() == length) return;
  fail(ErrorKind::Shape, what, " is ", list, " but must have length ", length);
}

}  // namespace halcast::lower
