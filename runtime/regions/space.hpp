// Loop axes, and affine maps from them to the positions of a term.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "halcast/tensor.hpp"
#include "runtime/terms/term.hpp"

namespace halcast {

using AxisId = int32_t;
using AxisMask = uint64_t;
using AxisList = SmallVector<AxisId, 8>;  // Outermost first.

constexpr AxisMask bit_of(AxisId axis) { return AxisMask{1} << axis; }

// At the point i of a Space, position offset + i . strides.
struct Access {
  Size offset = 0;
  Sizes strides = {};  // By AxisId.

  Size stride(AxisId axis) const {
    return static_cast<size_t>(axis) < strides.size() ? strides[axis] : 0;
  }
  void set_stride(AxisId axis, Size stride) {
    if (static_cast<size_t>(axis) >= strides.size()) strides.resize(axis + 1, 0);
    strides[axis] = stride;
  }
  AxisMask axes() const;  // Those that it moves along.
  // As `matches`: a "no" may not hold for other calls.
  bool operator==(const Access& other) const;
};

// An Access restated in the digits of a row-major shape: each loop axis moves one digit.
struct Digits {
  Sizes first;  // The digits at the origin.
  Dims digit;   // By AxisId: which one it moves,
  Sizes step;   // and how far.

  // The access to position offset + digits . strides.
  Access weighted(SizeList strides, Size offset = 0) const;
};

// The axes of one loop nest. It starts as a single flat axis, which is split as views demand:
// reading a [3] row under a [2,3] result turns the axis of 6 into axes of 2 and 3.
class Space {
 public:
  // A space whose axes, the root axes, are those of `shape` that are longer than 1.
  explicit Space(SizeList shape);

  AxisId axis_count() const { return static_cast<AxisId>(axes_.size()); }
  Size extent(AxisId axis) const { return axes_[axis].extent; }
  Size volume(AxisMask axes) const;
  const AxisList& order() const { return order_; }
  AxisMask root() const { return root_; }
  AxisMask whole() const { return whole_; }  // Axes that no tile may cut.

  // The access that visits each point of the root axes once, in order.
  Access identity() const;
  // Gives an access that was made before later splits its strides for the new axes.
  void update(Access& access) const;

  // Splits axes as needed. Fails where a loop would carry from one digit into the next.
  std::optional<Digits> locate(Access access, SizeList extents);
  std::optional<Access> compose(const Access& access, const Layout& layout);

  // A whole axis that is not a root axis, placed before order()[position]. Fails past 64 axes.
  std::optional<AxisId> add_axis(Size extent, size_t position);
  void make_whole(AxisMask axes) { whole_ |= axes; }
  // Once identity() is needed no more: makes tiles hold the last two axes the other way round.
  void swap_innermost() { std::swap(order_.back(), order_[order_.size() - 2]); }
  void forbid_split(AxisId axis) { unsplittable_ |= bit_of(axis); }

 private:
  struct Axis {
    Size extent;
    AxisId parent = -1;  // If split off: one step here is `factor` steps of the parent.
    Size factor = 0;
  };

  bool split(AxisId axis, Size inner_extent);

  SmallVector<Axis, 8> axes_;
  AxisList order_;
  AxisMask root_ = 0;
  AxisMask whole_ = 0;
  AxisMask unsplittable_ = 0;
};

}  // namespace halcast
