#include "runtime/regions/space.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/shape.hpp"

namespace halcast {
namespace {

constexpr AxisId kMaxAxes = std::numeric_limits<AxisMask>::digits;

}  // namespace

AxisMask Access::axes() const {
  AxisMask mask = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) mask |= bit_of(static_cast<AxisId>(axis));
  }
  return mask;
}

bool Access::operator==(const Access& other) const {
  const auto count = static_cast<AxisId>(std::max(strides.size(), other.strides.size()));
  const auto agree = [&](auto same) {
    for (AxisId axis = 0; axis < count; ++axis) {
      if (!same(stride(axis), other.stride(axis))) return false;
    }
    return same(offset, other.offset);
  };
  // The first pass leaves no guards, for accesses that differ anyway.
  return agree([](Size a, Size b) { return a.now() == b.now(); }) && agree(matches);
}

Access Digits::weighted(SizeList strides, Size offset) const {
  Access access{offset, step};
  for (size_t at = 0; at < first.size(); ++at) access.offset += first[at] * strides[at];
  for (size_t axis = 0; axis < step.size(); ++axis) {
    if (step[axis] != 0) access.strides[axis] *= strides[digit[axis]];
  }
  return access;
}

Space::Space(SizeList shape) {
  for (const Size extent : shape) {
    if (extent == 1) continue;
    root_ |= bit_of(axis_count());
    order_.push_back(axis_count());
    axes_.push_back({extent});
  }
}

Size Space::volume(AxisMask axes) const {
  Size count = 1;
  for (; axes != 0; axes &= axes - 1) count *= extent(std::countr_zero(axes));
  return count;
}

Access Space::identity() const {
  Access access{0, Sizes(axes_.size(), 0)};
  Size stride = 1;
  for (size_t at = order_.size(); at-- > 0;) {
    if ((root_ & bit_of(order_[at])) == 0) continue;
    access.strides[order_[at]] = stride;
    stride *= extent(order_[at]);
  }
  return access;
}

void Space::update(Access& access) const {
  for (size_t axis = access.strides.size(); axis < axes_.size(); ++axis) {
    const Axis& added = axes_[axis];
    access.strides.push_back(added.parent < 0 ? 0 : access.strides[added.parent] * added.factor);
  }
}

// The axis keeps the inner part, so that strides along it stay true.
bool Space::split(AxisId axis, Size inner_extent) {
  if (!matches(extent(axis) % inner_extent, 0) || (unsplittable_ & bit_of(axis)) != 0 ||
      axis_count() == kMaxAxes) {
    return false;
  }
  const AxisId outer = axis_count();
  axes_.push_back({extent(axis) / inner_extent, axis, inner_extent});
  axes_[axis].extent = inner_extent;
  order_.insert(std::ranges::find(order_, axis), outer);
  if ((root_ & bit_of(axis)) != 0) root_ |= bit_of(outer);
  if ((whole_ & bit_of(axis)) != 0) whole_ |= bit_of(outer);
  return true;
}

std::optional<Digits> Space::locate(Access access, SizeList extents) {
  const Sizes weights = row_major_strides(extents);
  Digits digits;
  Size rest = access.offset;
  for (const Size weight : weights) {
    digits.first.push_back(rest / weight);
    rest = rest % weight;
  }
  Sizes lowest = digits.first;
  Sizes highest = digits.first;
  for (AxisId axis = 0; axis < axis_count(); ++axis) {
    update(access);
    const Size stride = access.strides[axis];
    size_t digit = 0;
    Size step = 0;
    if (stride != 0) {
      while (weights[digit] > abs(stride)) ++digit;
      if (!matches(stride % weights[digit], 0)) return std::nullopt;
      step = stride / weights[digit];
      if (abs(step) * (extent(axis) - 1) >= extents[digit] &&
          (!matches(extents[digit] % step, 0) || !split(axis, extents[digit] / abs(step)))) {
        return std::nullopt;
      }
      (step < 0 ? lowest : highest)[digit] += step * (extent(axis) - 1);
      if (lowest[digit] < 0 || highest[digit] >= extents[digit]) return std::nullopt;
    }
    digits.digit.push_back(static_cast<int64_t>(digit));
    digits.step.push_back(step);
  }
  return digits;
}

std::optional<Access> Space::compose(const Access& access, const Layout& layout) {
  if (layout.extents.size() <= 1) {  // No digit to carry into.
    const Size scale = layout.strides.empty() ? 0 : layout.strides[0];
    Access scaled{layout.offset + scale * access.offset, access.strides};
    for (Size& stride : scaled.strides) stride *= scale;
    return scaled;
  }
  const std::optional<Digits> digits = locate(access, layout.extents);
  if (!digits) return std::nullopt;
  return digits->weighted(layout.strides, layout.offset);
}

std::optional<AxisId> Space::add_axis(Size extent, size_t position) {
  const AxisId axis = axis_count();
  if (axis == kMaxAxes) return std::nullopt;
  axes_.push_back({extent});
  order_.insert(order_.begin() + position, axis);
  whole_ |= bit_of(axis);
  return axis;
}

}  // namespace halcast
