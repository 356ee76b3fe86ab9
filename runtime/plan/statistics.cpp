#include "runtime/plan/statistics.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/plan/operators.hpp"

namespace halcast {

Array positions(Builder& builder, int64_t count, size_t axis, size_t rank) {
  const DType dtype = count <= std::numeric_limits<int32_t>::max() ? DType::Int32 : DType::Int64;
  Dims shape{count};
  shape.resize(rank - axis, 1);
  return reshape(cast(builder.iota(count), dtype), std::move(shape));
}

Array mean(const Array& x, Ints axes, bool keep_dims) {
  const DType integer = is_signed(x.dtype) ? DType::Int64 : DType::UInt64;
  const Array wide = is_integer(x.dtype) ? cast(x, integer) : widen(x);
  const Array total = reduce(Op::Add, wide, axes, keep_dims);
  return total / (x.size() / std::max<int64_t>(total.size(), 1));
}

Array arg_extremum(Op op, const Array& x, int64_t axis, bool keep_dims, bool last) {
  const size_t along = normalize_axis(axis, x.rank());
  const int64_t extent = x.shape[along];
  if (extent == 0) fail(ErrorKind::Shape, "axis ", along, " of shape ", x.shape, " is empty");
  Array hit = equal(x, reduce(op, x, {&axis, 1}, true));
  if (is_float(x.dtype)) hit = hit | is_nan(x);
  const Array candidates =
      where(hit, positions(*x.builder, extent, along, x.rank()), last ? 0 : extent);
  return cast(reduce(last ? Op::Max : Op::Min, candidates, {&axis, 1}, keep_dims), DType::Int64);
}

}  // namespace halcast
