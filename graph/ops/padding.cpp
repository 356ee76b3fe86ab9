// Padding and cropping, as concatenations of slices and fills.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

// `count` elements, from `start`, of `period` repeated without end in both directions.
Array cycle(const Array& period, int64_t axis, Size start, Size count) {
  const Size length = period.shape[axis];
  const Size first = (start % length + length) % length;
  const Sizes repeats =
      with_extent(Sizes(period.rank(), 1), axis, (first + count - 1) / length + 1);
  return slice(tile(period, repeats), axis, first, count);
}

// The `count` elements that pad `x` from position `start`: negative before it, its extent after it.
Array margin(const Array& x, int64_t axis, Size start, Size count, std::string_view mode,
             const Array& fill) {
  const Size extent = x.shape[axis];
  const Sizes shape = with_extent(x.shape, axis, count);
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

// What to join along `axis` to pad it. A negative amount crops, before the other side is padded.
Arrays padded_parts(const Array& x, int64_t axis, Size before, Size after, std::string_view mode,
                    const Array& fill) {
  const Size extent = x.shape[axis];
  const auto sane = [](Size amount) { return amount >= -kMaxElements && amount <= kMaxElements; };
  if (!sane(before) || !sane(after) || before + extent + after < 0) {
    fail(ErrorKind::Shape, "cannot pad axis ", axis, " of shape ", x.shape, " by ", before, " and ",
         after);
  }
  const Size total = before + extent + after;
  const Size first = std::clamp<Size>(-before, 0, extent);
  const Size kept = std::clamp(extent + after, first, extent) - first;
  const Size leading = std::clamp<Size>(before, 0, total);
  const Size trailing = total - leading - kept;
  const Array middle = slice(x, axis, kept == 0 ? 0 : first, kept);
  Arrays parts;
  if (leading > 0) parts.push_back(margin(middle, axis, -leading, leading, mode, fill));
  parts.push_back(middle);
  if (trailing > 0) parts.push_back(margin(middle, axis, kept, trailing, mode, fill));
  return parts;
}

struct Padding {
  int64_t axis;
  Size before;
  Size after;
};
using Paddings = SmallVector<Padding, 4>;

// Along the last few axes each part is padded by itself, so that every margin is read from `x`,
// not from a padded copy of it. That triples the parts with each axis.
Array padded(const Array& x, std::span<const Padding> paddings, std::string_view mode,
             const Array& fill) {
  constexpr size_t kMaxSplitAxes = 3;
  if (paddings.empty()) return x;
  const auto [axis, before, after] = paddings.front();
  const auto pad_rest = [&](const Array& y) { return padded(y, paddings.subspan(1), mode, fill); };
  if (mode == "constant" || paddings.size() > kMaxSplitAxes) {
    return concat(padded_parts(pad_rest(x), axis, before, after, mode, fill), axis);
  }
  Arrays parts = padded_parts(x, axis, before, after, mode, fill);
  for (Array& part : parts) part = pad_rest(part);
  return concat(parts, axis);
}

Dims padded_axes(const Arguments& node, size_t rank) {
  return node.has(3) ? node.axes({"", 0, 3}, rank) : axis_range(0, rank);
}

Array pad(const Call& call) {
  const Array& x = call.input(0);
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Array fill = call.has(2) && mode == "constant" ? call.scalar(2, set_of(x.dtype))
                                                       : like(x, call.real("value", 0));
  const Sizes pads = call.required_sizes(kPads);
  const Dims axes = padded_axes(call, x.rank());
  require_length("pads", pads, 2 * axes.size());
  Paddings paddings;
  for (size_t at = 0; at < axes.size(); ++at) {
    const Padding padding{axes[at], pads[at], pads[axes.size() + at]};
    if (padding.before != 0 || padding.after != 0) paddings.push_back(padding);
  }
  return padded(x, paddings, mode, fill);
}

Answer pad_shape(const Site& site) {
  const Answer pads = site.list(kPads);
  Exprs shape = site.shape();
  const Dims axes = padded_axes(site, shape.size());
  if (!pads || pads->size() != 2 * axes.size()) return std::nullopt;
  for (size_t at = 0; at < pads->size(); ++at) {
    Expr& extent = shape[axes[at % axes.size()]];
    extent = site.symbols.add(extent, (*pads)[at]);
  }
  return shape;
}

Array center_crop_pad(const Call& call) {
  const Array& x = call.input(0);
  const Sizes shape = call.read_sizes(1);
  const Dims axes = normalize_axes(call.node.get_or("axes", axis_range(0, x.rank())), x.rank());
  require_length("shape", shape, axes.size());
  element_count(shape);  // Refuses negative and huge extents.
  Paddings paddings;
  for (size_t at = 0; at < axes.size(); ++at) {
    const Size growth = shape[at] - x.shape[axes[at]];
    if (growth != 0) paddings.push_back({axes[at], growth / 2, growth - growth / 2});
  }
  return padded(x, paddings, "constant", like(x, 0));
}

constexpr Row kRows[] = {
    {"CenterCropPad", center_crop_pad, kAll, 2, kCopies | kGrows | decided_by(1)},
    {"Pad", pad, kAll, 4, kCopies | kGrows | decided_by(1, 3), pad_shape},
};

}  // namespace

std::span<const Row> padding_rows() { return kRows; }

}  // namespace halcast::ops
