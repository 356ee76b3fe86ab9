// Padding and cropping, as concatenations of slices and fills.
#include <algorithm>

#include "graph/lower/arrays.hpp"
#include "graph/lower/rule.hpp"
#include "runtime/plan/operators.hpp"

namespace halcast::lower {
namespace {

// `count` elements, from `start`, of `period` repeated without end in both directions.
Array cycle(const Array& period, int64_t axis, int64_t start, int64_t count) {
  const int64_t length = period.shape[axis];
  const int64_t first = (start % length + length) % length;
  const Dims repeats = with_extent(Dims(period.rank(), 1), axis, (first + count - 1) / length + 1);
  return slice(tile(period, repeats), axis, first, count);
}

// The `count` elements that pad `x` from position `start`: negative before it, its extent after it.
Array margin(const Array& x, int64_t axis, int64_t start, int64_t count, std::string_view mode,
             const Array& fill) {
  const int64_t extent = x.shape[axis];
  const Dims shape = with_extent(x.shape, axis, count);
  if (mode == "constant") return expand(fill, shape);
  if (extent == 0) {
    fail(ErrorKind::Shape, "axis ", axis, " is empty, so mode \"", mode, "\" cannot pad it");
  }
  if (mode == "edge" || extent == 1) {
    return expand(slice(x, axis, start < 0 ? 0 : extent - 1, 1), shape);
  }
  if (mode == "wrap") return cycle(x, axis, start, count);
  if (count < extent) return slice(x, axis, start < 0 ? count : extent - 2, count, -1);
  const Arrays there_and_back{slice(x, axis, 0, extent - 1),
                              slice(x, axis, extent - 1, extent - 1, -1)};
  return cycle(concat(there_and_back, axis), axis, start, count);
}

// A negative amount crops, before the other side is padded.
Array pad_axis(const Array& x, int64_t axis, int64_t before, int64_t after, std::string_view mode,
               const Array& fill) {
  if (before == 0 && after == 0) return x;
  const int64_t extent = x.shape[axis];
  const auto sane = [](int64_t amount) {
    return amount >= -kMaxElements && amount <= kMaxElements;
  };
  if (!sane(before) || !sane(after) || before + extent + after < 0) {
    fail(ErrorKind::Shape, "cannot pad axis ", axis, " of shape ", x.shape, " by ", before, " and ",
         after);
  }
  const int64_t total = before + extent + after;
  const int64_t first = std::clamp<int64_t>(-before, 0, extent);
  const int64_t kept = std::clamp(extent + after, first, extent) - first;
  const int64_t leading = std::clamp<int64_t>(before, 0, total);
  const int64_t trailing = total - leading - kept;
  const Array middle = slice(x, axis, kept == 0 ? 0 : first, kept);
  Arrays parts;
  if (leading > 0) parts.push_back(margin(middle, axis, -leading, leading, mode, fill));
  parts.push_back(middle);
  if (trailing > 0) parts.push_back(margin(middle, axis, kept, trailing, mode, fill));
  return concat(parts, axis);
}

Array pad(const Call& call) {
  Array x = call.input(0);
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Array fill = call.has(2) && mode == "constant" ? call.scalar(2, set_of(x.dtype))
                                                       : like(x, call.real("value", 0));
  const Dims pads = call.require_list("pads", 11, 1);
  const Dims axes =
      call.has(3) ? normalize_axes(call.read_integers(3), x.rank()) : axis_range(0, x.rank());
  require_length("pads", pads, 2 * axes.size());
  for (size_t at = axes.size(); at-- > 0;) {
    x = pad_axis(x, axes[at], pads[at], pads[axes.size() + at], mode, fill);
  }
  return x;
}

Array center_crop_pad(const Call& call) {
  Array x = call.input(0);
  const Dims shape = call.read_integers(1);
  const Dims axes = normalize_axes(call.node.get_or("axes", axis_range(0, x.rank())), x.rank());
  require_length("shape", shape, axes.size());
  element_count(shape);  // Refuses negative and huge extents.
  for (size_t at = axes.size(); at-- > 0;) {
    const int64_t growth = shape[at] - x.shape[axes[at]];
    x = pad_axis(x, axes[at], growth / 2, growth - growth / 2, "constant", like(x, 0));
  }
  return x;
}

constexpr Rule kRules[] = {
    {"CenterCropPad", center_crop_pad, kAll, 2},
    {"Pad", pad, kAll, 4},
};

}  // namespace

std::span<const Rule> padding_rules() { return kRules; }

}  // namespace halcast::lower
