#include "runtime/terms/statistics.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/kernel.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast {
namespace {

// Looks for the first or last position at which an array has a given value, or NaN.
struct Search {
  Op choose;
  Size none;  // Loses to every position, also after one is added to it.

  Array along(const Array& x, const Array& value, size_t axis) const {
    Array hit = equal(x, value);
    if (is_float(x.dtype)) hit = hit | is_nan(x);
    Array places = positions(*x.builder, x.shape[axis], axis, x.rank());
    if (abs(none) > std::numeric_limits<int32_t>::max()) places = cast(places, DType::Int64);
    const auto reduced = static_cast<int64_t>(axis);
    return cast(reduce(choose, where(hit, places, none), {&reduced, 1}, true), DType::Int64);
  }

  // Along the last axis. The blocks share one row of positions, which stays in cache.
  Array by_blocks(const Array& x, const Array& value) const {
    const Size extent = x.shape.back();
    const Size rows = value.size();
    const Size blocks = extent / kReduceBlock;
    const Size whole = blocks * kReduceBlock;
    const Array within = along(reshape(slice(x, -1, 0, whole), {rows, blocks, kReduceBlock}),
                               reshape(value, {rows, 1, 1}), 2);
    const Array starts = slice(x.builder->iota(whole), 0, 0, blocks, kReduceBlock);
    Array found = reduce(choose, reshape(within, {rows, blocks}) + starts, Dims{1}, false);
    if (whole == extent) return found;
    const Array rest = along(slice(x, -1, whole, extent - whole), value, x.rank() - 1) + whole;
    return map(choose, {found, reshape(rest, {rows})});
  }
};

// A sum of 64-bit integers may wrap, but its distance from `count` times a float estimate of the
// mean is small, so wrapping arithmetic finds that distance exactly.
Array mean_of_longs(const Array& x, Ints axes, const Array& total, Size count) {
  const Array estimate = cast(reshape(mean(cast(x, DType::Float64), axes), total.shape), x.dtype);
  const Array excess = cast(total - estimate * count, DType::Int64);
  const Array below = estimate + cast(map(Op::FloorDiv, excess, count), x.dtype);
  // A negative mean is truncated upwards.
  return below + cast((below < 0) & not_equal(below * count, total), x.dtype);
}

}  // namespace

Array positions(Builder& builder, Size count, size_t axis, size_t rank) {
  const DType dtype = count <= std::numeric_limits<int32_t>::max() ? DType::Int32 : DType::Int64;
  Sizes shape{count};
  shape.resize(rank - axis, 1);
  return reshape(cast(builder.iota(count), dtype), std::move(shape));
}

Array mean(const Array& x, Ints axes, bool keep_dims) {
  const DType integer = is_signed(x.dtype) ? DType::Int64 : DType::UInt64;
  const Array wide = is_integer(x.dtype) ? cast(x, integer) : widen(x);
  const Array total = reduce(Op::Add, wide, axes, keep_dims);
  const Size count = total.size() == 0 ? 0 : x.size() / total.size();
  if (x.dtype == integer) return mean_of_longs(x, axes, total, count);
  return held_as(total / count, x.dtype);
}

Array arg_extremum(Op op, const Array& x, int64_t axis, bool keep_dims, bool last) {
  const size_t along = normalize_axis(axis, x.rank());
  const Size extent = x.shape[along];
  if (extent == 0) fail(ErrorKind::Shape, "axis ", along, " of shape ", x.shape, " is empty");
  const Array peak = reduce(op, x, {&axis, 1}, true);
  x.builder->may_need(TermKind::Map, Op::Add, DType::Int64);  // For the blocks of long rows.
  const Search search{last ? Op::Max : Op::Min, last ? -extent : extent};
  const bool long_rows = along + 1 == x.rank() && extent > kReduceBlock && x.size() > 0;
  const Array found = long_rows ? search.by_blocks(x, peak) : search.along(x, peak, along);
  Sizes shape = peak.shape;
  if (!keep_dims) shape.erase(shape.begin() + along);
  return reshape(found, std::move(shape));
}

}  // namespace halcast
