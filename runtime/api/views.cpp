#include "runtime/api/views.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast::api {
namespace {

// Strides along the `rank` axes that the view broadcasts to: 0 where it does not vary.
Dims steps_of(const halcast_view& view, size_t rank) {
  const Ints shape = shape_of(view);
  const Dims strides = view.strides == nullptr ? row_major_strides(shape) : Dims(strides_of(view));
  Dims steps(rank - shape.size(), 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    steps.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return steps;
}

}  // namespace

void fail_on_view(const halcast_view* view, int input) {
  const std::string name = input < 0 ? "the output" : text_of("input ", input);
  if (view == nullptr) fail(ErrorKind::Invalid, name, " is null");
  if (view->dtype < 0 || view->dtype >= HALCAST_DTYPE_COUNT) {
    fail(ErrorKind::Type, name, " has the unknown dtype ", view->dtype);
  }
  if (view->rank < 0 || view->rank > HALCAST_MAX_RANK) {
    fail(ErrorKind::Shape, name, " has rank ", view->rank, ": it must be from 0 to ", kMaxRank);
  }
  fail(ErrorKind::Invalid, name, " has rank ", view->rank, " but null ",
       is_readable(view) ? "data" : "shape");
}

Reach reach_of(const halcast_view& view) {
  if (element_count(shape_of(view)) == 0) return {};
  const int size = size_of(dtype_of(view));
  const Dims steps = steps_of(view, view.rank);
  Reach reach{0, size};
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    const int64_t limit = (kMaxElements - (reach.end - reach.begin) / size) /
                          std::max<int64_t>(view.shape[axis] - 1, 1);
    if (steps[axis] > limit || steps[axis] < -limit) {
      fail(ErrorKind::Memory, "shape ", shape_of(view), " with strides ", steps,
           " spans over 2^56 elements");
    }
    reach.extend(view.shape[axis], steps[axis] * size);
  }
  return reach;
}

bool same_layout(const halcast_view& input, const halcast_view& out) {
  return size_of(dtype_of(input)) == size_of(dtype_of(out)) && input.rank <= out.rank &&
         steps_of(input, out.rank) == steps_of(out, out.rank);
}

void require_distinct_elements(const halcast_view& out) {
  SmallVector<std::pair<int64_t, int64_t>, 6> axes;
  for (size_t axis = 0; axis < strides_of(out).size(); ++axis) {
    if (out.shape[axis] > 1) axes.emplace_back(std::abs(out.strides[axis]), out.shape[axis]);
  }
  std::ranges::sort(axes);
  int64_t span = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= span) {
      fail(ErrorKind::Invalid, "the output, of shape ", shape_of(out), " and strides ",
           strides_of(out), ", may overlap itself: each stride must step over the smaller ones");
    }
    span += stride * (extent - 1);
  }
}

}  // namespace halcast::api
