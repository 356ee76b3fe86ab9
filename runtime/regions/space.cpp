#include "runtime/regions/space.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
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
  for (AxisId axis = 0; axis < count; ++axis) {
    if (stride(axis) != other.stride(axis)) return false;
  }
  return offset == other.offset;
}

Access Digits::weighted(Ints strides, int64_t offset) const {
  Access access{offset, step};
  for (size_t at = 0; at < first.size(); ++at) access.offset += first[at] * strides[at];
  for (size_t axis = 0; axis < step.size(); ++axis) {
    if (step[axis] != 0) access.strides[axis] *= strides[digit[axis]];
  }
  return access;
}

Space::Space(Ints shape) {
  for (const int64_t extent : shape) {
    if (extent == 1) continue;
    root_ |= bit_of(axis_count());
    order_.push_back(axis_count());
    axes_.push_back({extent});
  }
}

int64_t Space::volume(AxisMask axes) const {
  int64_t count = 1;
  for (; axes != 0; axes &= axes - 1) count *= extent(std::countr_zero(axes));
  return count;
}

Access Space::identity() const {
  Access access{0, Dims(axes_.size(), 0)};
  int64_t stride = 1;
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
bool Space::split(AxisId axis, int64_t inner_extent) {
  if (extent(axis) % inner_extent != 0 || (unsplittable_ & bit_of(axis)) != 0 ||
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

std::optional<Digits> Space::locate(Access access, Ints extents) {
  const Dims weights = row_major_strides(extents);
  Digits digits;
  int64_t rest = access.offset;
  for (const int64_t weight : weights) {
    digits.first.push_back(rest / weight);
    rest %= weight;
  }
  Dims lowest = digits.first;
  Dims highest = digits.first;
  for (AxisId axis = 0; axis < axis_count(); ++axis) {
    update(access);
    const int64_t stride = access.strides[axis];
    size_t digit = 0;
    int64_t step = 0;
    if (stride != 0) {
      while (weights[digit] > std::abs(stride)) ++digit;
      if (stride % weights[digit] != 0) return std::nullopt;
      step = stride / weights[digit];
      if (std::abs(step) * (extent(axis) - 1) >= extents[digit] &&
          (extents[digit] % step != 0 || !split(axis, extents[digit] / std::abs(step)))) {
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
    const int64_t scale = layout.strides.empty() ? 0 : layout.strides[0];
    Access scaled{layout.offset + scale * access.offset, access.strides};
    for (int64_t& stride : scaled.strides) stride *= scale;
    return scaled;
  }
  const std::optional<Digits> digits = locate(access, layout.extents);
  if (!digits) return std::nullopt;
  return digits->weighted(layout.strides, layout.offset);
}

std::optional<AxisId> Space::add_axis(int64_t extent, size_t position) {
  const AxisId axis = axis_count();
  if (axis == kMaxAxes) return std::nullopt;
  axes_.push_back({extent});
  order_.insert(order_.begin() + position, axis);
  whole_ |= bit_of(axis);
  return axis;
}

Layout simplified(Ints extents, Ints strides, int64_t offset) {
  Layout layout{.offset = offset};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    if (!layout.extents.empty() && layout.strides.back() == strides[axis] * extents[axis]) {
      layout.extents.back() *= extents[axis];
      layout.strides.back() = strides[axis];
    } else {
      layout.extents.push_back(extents[axis]);
      layout.strides.push_back(strides[axis]);
    }
  }
  return layout;
}

}  // namespace halcast
