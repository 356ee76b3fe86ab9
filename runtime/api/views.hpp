// Checks on the views that callers of the C interface hand in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "halcast/halcast.h"
#include "runtime/shape.hpp"
#include "runtime/sizes/tape.hpp"

namespace halcast::api {

using Views = std::span<const halcast_view* const>;

// Whether its dtype, shape and strides can be read.
inline bool is_readable(const halcast_view* view) {
  return view != nullptr && view->dtype >= 0 && view->dtype < HALCAST_DTYPE_COUNT &&
         view->rank >= 0 && view->rank <= HALCAST_MAX_RANK &&
         (view->shape != nullptr || view->rank == 0);
}

inline DType dtype_of(const halcast_view& view) { return static_cast<DType>(view.dtype); }
inline Ints shape_of(const halcast_view& view) {
  return {view.shape, static_cast<size_t>(view.rank)};
}
inline Ints strides_of(const halcast_view& view) {
  return {view.strides, view.strides == nullptr ? 0 : static_cast<size_t>(view.rank)};
}

// Says why a view is not readable. An `input` of -1 names the output.
[[noreturn]] void fail_on_view(const halcast_view* view, int input);

// The bytes from a view's lowest element to the end of its highest, counted from its `data`.
struct Reach {
  int64_t begin = 0;
  int64_t end = 0;

  bool empty() const { return begin == end; }
  // Grows by an axis of `extent` elements that are `stride` bytes apart.
  void extend(int64_t extent, int64_t stride) {
    (stride < 0 ? begin : end) += (extent - 1) * stride;
  }
};

inline bool overlap(const void* a, Reach of_a, const void* b, Reach of_b) {
  const auto x = reinterpret_cast<uint64_t>(a);
  const auto y = reinterpret_cast<uint64_t>(b);
  return x + of_a.begin < y + of_b.end && y + of_b.begin < x + of_a.end;
}

// A view's dtype, and its extents and strides as the next numbers of a Tape.
struct TracedView {
  // Refuses an invalid shape, and strides that reach beyond any memory.
  TracedView(Tape& tape, const halcast_view& view);

  DType dtype;
  Sizes shape;
  Sizes strides;
  Size begin = 0;  // As in Reach.
  Size end = 0;
};

// Whether each element of `out`, and the one of `input` that broadcasts to it, lie at one offset.
bool same_layout(const TracedView& input, const TracedView& out);

// Requires that each stride steps over all the smaller ones, as in any slice or transpose.
void require_distinct_elements(const TracedView& out);

}  // namespace halcast::api
