#include "graph/ops/arrays.hpp"

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {

Size count_between(const Array& x, size_t first, size_t last) {
  return element_count(SizeList(x.shape).subspan(first, last - first));
}

Sizes with_extent(Sizes shape, size_t axis, Size extent) {
  shape[axis] = extent;
  return shape;
}

Array unsqueeze(const Array& x, size_t axis) {
  Sizes shape = x.shape;
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, std::move(shape));
}

Array align_at(const Array& x, size_t axis, size_t rank) {
  if (axis + x.rank() > rank) {
    fail(ErrorKind::Shape, "shape ", x.shape, " does not fit at axis ", axis, " of rank ", rank);
  }
  Sizes shape = x.shape;
  shape.resize(rank - axis, 1);
  return reshape(x, std::move(shape));
}

// [a, b] repeated [r, s] is [1, a, 1, b] expanded to [r, a, s, b]. Axes of 1 are left out, to stay
// within the limit on rank.
Array tile(const Array& x, SizeList repeats) {
  Sizes before, after, shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const Size extent = x.shape[axis];
    if (repeats[axis] < 0) fail(ErrorKind::Shape, "repeats ", repeats, " has a negative count");
    shape.push_back(element_count(Sizes{repeats[axis], extent}));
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

// Where the largest element's 1 is most of the sum, the rest are summed without it, since 1 + 1e-8
// is 1 in float32.
Array log_sum_exp_below_zero(const Array& x, Ints axes) {
  const Array e = exp(x);
  const Array total = sum(e, axes);
  return log1p(where(total < 1.5, sum(where(e < 1, e, 0), axes), total - 1));
}

void require_rank(std::string_view what, const Array& x, size_t least, size_t most) {
  if (x.rank() >= least && x.rank() <= most) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, " but must have rank ", least,
       most == least      ? ""
       : most == kMaxRank ? " or more"
                          : text_of(" to ", most));
}

void require_shape(std::string_view what, const Array& x, const Sizes& shape) {
  if (x.shape == shape) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, " but must have shape ", shape);
}

void require_broadcast_to(std::string_view what, const Array& x, const Sizes& shape) {
  if (broadcast_shape(shape, x.shape) == shape) return;
  fail(ErrorKind::Shape, what, " has shape ", x.shape, ", which does not broadcast to ", shape);
}

}  // namespace halcast::ops
