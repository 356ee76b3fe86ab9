#include "runtime/api/views.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast::api {
namespace {

// Strides along the `rank` axes that the view broadcasts to: 0 where it does not vary.
Sizes steps_of(const TracedView& view, size_t rank) {
  const Sizes strides = view.strides.empty() ? row_major_strides(view.shape) : view.strides;
  Sizes steps(rank - view.shape.size(), 0);
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    steps.push_back(view.shape[axis] == 1 ? 0 : strides[axis]);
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

TracedView::TracedView(Tape& tape, const halcast_view& view)
    : dtype(dtype_of(view)),
      shape(tape.extents(shape_of(view))),
      strides(tape.extents(strides_of(view))) {
  const Size count = element_count(shape);
  if (count == 0) return;
  Size last = strides.empty() ? count - 1 : 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const int64_t limit = (kMaxElements - (last - begin).now()) / (shape[axis].now() - 1);
    if (strides[axis].now() > limit || strides[axis].now() < -limit) {
      fail(ErrorKind::Memory, "shape ", shape, " with strides ", strides,
           " spans over 2^56 elements");
    }
    (strides[axis] < 0 ? begin : last) += (shape[axis] - 1) * strides[axis];
  }
  require(last - begin <= kMaxElements);
  begin *= size_of(dtype);
  end = (last + 1) * size_of(dtype);
}

bool same_layout(const TracedView& input, const TracedView& out) {
  const size_t rank = out.shape.size();
  return size_of(input.dtype) == size_of(out.dtype) && input.shape.size() <= rank &&
         std::ranges::equal(steps_of(input, rank), steps_of(out, rank), matches);
}

void require_distinct_elements(const TracedView& out) {
  SmallVector<std::pair<Size, Size>, 6> axes;
  for (size_t axis = 0; axis < out.strides.size(); ++axis) {
    if (out.shape[axis] > 1) axes.emplace_back(abs(out.strides[axis]), out.shape[axis]);
  }
  std::ranges::sort(axes, {}, [](const auto& axis) { return axis.first.now(); });
  Size span = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= span) {
      fail(ErrorKind::Invalid, "the output, of shape ", out.shape, " and strides ", out.strides,
           ", may overlap itself: each stride must step over the smaller ones");
    }
    span += stride * (extent - 1);
  }
}

}  // namespace halcast::api
