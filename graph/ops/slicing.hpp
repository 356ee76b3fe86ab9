// ONNX's rule for the bounds of a slice, which lowering and shape inference share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace halcast {

struct Stretch {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// By the specification such a slice is empty, but ONNX Runtime runs it down to the first element.
inline bool is_backwards_to_max(int64_t end, int64_t step) {
  return step < 0 && (end == INT32_MAX || end == INT64_MAX);
}

// Takes any bounds and any step but 0, with no overflow.
inline Stretch clamp_slice(int64_t extent, int64_t start, int64_t end, int64_t step) {
  if (extent == 0) return {};
  const int64_t back = step < 0 ? 1 : 0;
  step = std::clamp(step, -extent, extent);
  start = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, extent - back);
  end = std::clamp(end < 0 ? end + extent : end, -back, extent - back);
  const int64_t distance = step < 0 ? start - end : end - start;
  if (distance <= 0) return {};
  return {start, (distance - 1) / std::abs(step) + 1, step};
}

}  // namespace halcast
