// Ops that make a tensor from a few numbers.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"
#include "runtime/terms/operators.hpp"
#include "runtime/terms/peek.hpp"

namespace halcast::ops {
namespace {

// The extents that a Shape node gives.
template <typename At>
auto listed_extents(const At& at) {
  const int64_t rank = std::ssize(at.shape());
  const Stretch axes = clamp_slice(rank, at.integer("start", 0), at.integer("end", rank), 1);
  return std::span(at.shape()).subspan(axes.start, axes.count);
}

Array shape_of(const Call& call) { return call.builder.integers(listed_extents(call)); }
Answer shape_shape(const Site& site) { return Exprs{{std::ssize(listed_extents(site))}}; }
Answer shape_elements(const Site& site) { return Exprs(listed_extents(site)); }

Array element_total(const Call& call) { return call.builder.integer(call.input(0).size()); }
Answer scalar_shape(const Site& /*site*/) { return Exprs(); }
Answer total_elements(const Site& site) { return Exprs{site.product(site.shape())}; }

Array constant_of_shape(const Call& call) {
  const Tensor* value = call.node.get_if<Tensor>("value");
  if (value != nullptr && value->size() != 1) {
    fail(ErrorKind::Shape, "value must have one element but has shape ", value->shape());
  }
  const Array fill = value != nullptr ? reshape(call.builder.constant(*value), {})
                                      : call.builder.real(0, DType::Float32);
  return expand(fill, call.read_sizes(0));
}

Answer filled_shape(const Site& site) { return site.listed_shape(0); }

std::optional<DType> fill_dtype(const Site& site) {
  const auto* value = site.node.get_if<Tensor>("value");
  return value != nullptr ? value->dtype() : DType::Float32;
}

[[noreturn]] void fail_long_range() {
  fail(ErrorKind::Memory, "the range is too large: it has over 2^56 elements");
}

Size count_in_range(Size start, Size limit, int64_t delta) {
  if (delta == 0) fail(ErrorKind::Value, "delta is 0");
  const Size low = delta > 0 ? start : limit;
  const Size high = delta > 0 ? limit : start;
  if (high <= low) return 0;
  // Unsigned, since the distance between two int64 values may not be one.
  const uint64_t span = static_cast<uint64_t>(high.now()) - static_cast<uint64_t>(low.now());
  const uint64_t stride = delta > 0 ? delta : -static_cast<uint64_t>(delta);
  if (std::max(span, stride) <= kMaxElements) return ceil_divide(high - low, stride);
  low.pinned();
  high.pinned();
  if ((span - 1) / stride >= kMaxElements) fail_long_range();
  return (span - 1) / stride + 1;
}

Array integer_range(const Call& call) {
  const DType dtype = call.input(0).dtype;
  const Size start = call.read_size(0, set_of(dtype));
  const Size limit = call.read_size(1, set_of(dtype));
  const int64_t delta = call.read_size(2, set_of(dtype)).pinned();
  return cast(call.builder.iota(count_in_range(start, limit, delta)), dtype) * delta + start;
}

Array real_positions(Builder& builder, Size count) {
  return cast(positions(builder, count), DType::Float64);
}

// The limit is often an extent that was cast to a float, and then need not be the same in each
// call.
Size count_in_float_range(const Call& call, double start, double delta) {
  const DTypeSet dtypes = set_of(call.input(0).dtype);
  const auto is_whole = [](double x) { return std::abs(x) < 0x1p24 && x == std::trunc(x); };
  if (const auto limit = peek_integers(call.scalar(1, dtypes));
      limit && is_whole(start) && is_whole(delta)) {
    return count_in_range(static_cast<int64_t>(start), limit->front(), static_cast<int64_t>(delta));
  }
  const double count = std::ceil((call.read_real(1, dtypes) - start) / delta);
  if (std::isnan(count)) fail(ErrorKind::Value, "(limit - start) / delta is not a number");
  if (count > kMaxElements) fail_long_range();
  return static_cast<int64_t>(std::max(count, 0.0));
}

// In float64, which holds each position.
Array float_range(const Call& call) {
  const DType dtype = call.input(0).dtype;
  const double start = call.read_real(0, set_of(dtype));
  const double delta = call.read_real(2, set_of(dtype));
  if (delta == 0) fail(ErrorKind::Value, "delta is 0");
  const Size count = count_in_float_range(call, start, delta);
  return held_as(start + delta * real_positions(call.builder, count), dtype);
}

Array range(const Call& call) {
  return is_float(call.input(0).dtype) ? float_range(call) : integer_range(call);
}

Answer range_shape(const Site& site) {
  const auto start = site.single(0);
  const auto limit = site.single(1);
  if (start && limit && site.single(2) == Expr{1} && site.symbols.is_nonnegative(*start) &&
      site.symbols.is_nonnegative(*limit)) {
    const Expr count = site.symbols.subtract(*limit, *start);
    if (site.symbols.is_nonnegative(count)) return Exprs{count};
  }
  return Exprs{site.symbols.unknown_extent()};
}

// a0 - a1 cos(t) + a2 cos(2t), as t goes once round the circle.
Array cosine_window(const Call& call, double a0, double a1, double a2) {
  const Size size = call.read_size(0, kIndices);
  if (size < 0) fail(ErrorKind::Shape, "size is ", size, " but must not be negative");
  const Size period = call.flag("periodic", true) ? size : size - 1;
  const Array t = real_positions(call.builder, size) * (2 * std::numbers::pi) / period;
  const Array window = a0 - a1 * cos(t);
  return held_as(a2 == 0 ? window : window + a2 * cos(2 * t),
                 call.dtype("output_datatype", DType::Float32));
}

Array blackman_window(const Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); }
Array hann_window(const Call& call) { return cosine_window(call, 0.5, 0.5, 0); }

Array hamming_window(const Call& call) {
  if (call.opset < 29) return cosine_window(call, 25.0 / 46, 21.0 / 46, 0);
  return cosine_window(call, call.real("alpha", 0.54F), call.real("beta", 0.46F), 0);
}

constexpr Row kRows[] = {
    {"BlackmanWindow", blackman_window, kIndices, 1, kGrows | decided_by(0)},
    {"ConstantOfShape",
     constant_of_shape,
     kIndices,
     1,
     kGrows | decided_by(0),
     {filled_shape, fill_dtype}},
    {"HammingWindow", hamming_window, kIndices, 1, kGrows | decided_by(0)},
    {"HannWindow", hann_window, kIndices, 1, kGrows | decided_by(0)},
    {"Range", range, set_of(DType::Int16) | kIndices | kFloats, 3, kGrows | decided_by(0, 1, 2),
     range_shape},
    {"Shape",
     shape_of,
     kAll,
     1,
     kReadsShape | kBounded,
     {shape_shape, always<DType::Int64>, shape_elements}},
    {"Size",
     element_total,
     kAll,
     1,
     kReadsShape | kBounded,
     {scalar_shape, always<DType::Int64>, total_elements}},
};

}  // namespace

std::span<const Row> source_rows() { return kRows; }

}  // namespace halcast::ops
