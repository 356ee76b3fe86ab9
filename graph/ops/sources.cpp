// Ops that make a tensor from a few numbers.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/ir/constants.hpp"
#include "graph/ops/arrays.hpp"
#include "graph/ops/rule.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::lower {
namespace {

Array shape_of(const Call& call) {
  const Dims& shape = call.input(0).shape;
  const auto rank = static_cast<int64_t>(shape.size());
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound(call.integer("start", 0));
  const int64_t count = std::max<int64_t>(bound(call.integer("end", rank)) - start, 0);
  return call.builder.constant(int64_list(Ints(shape).subspan(start, count)));
}

Array element_total(const Call& call) { return call.builder.integer(call.input(0).size()); }

Array constant_of_shape(const Call& call) {
  const Tensor* value = call.node.get_if<Tensor>("value");
  if (value != nullptr && value->size() != 1) {
    fail(ErrorKind::Shape, "value must have one element but has shape ", value->shape());
  }
  const Array fill = value != nullptr ? reshape(call.builder.constant(*value), {})
                                      : call.builder.real(0, DType::Float32);
  return expand(fill, call.read_integers(0));
}

[[noreturn]] void fail_long_range() {
  fail(ErrorKind::Memory, "the range is too large: it has over 2^56 elements");
}

Array integer_range(const Call& call) {
  const DType dtype = call.input(0).dtype;
  const int64_t start = call.read_integer(0, set_of(dtype));
  const int64_t limit = call.read_integer(1, set_of(dtype));
  const int64_t delta = call.read_integer(2, set_of(dtype));
  if (delta == 0) fail(ErrorKind::Value, "delta is 0");
  // Unsigned, since the distance between two int64 values may not be one.
  const auto distance = [](int64_t from, int64_t to) {
    return from < to ? static_cast<uint64_t>(to) - static_cast<uint64_t>(from) : 0;
  };
  const uint64_t span = delta > 0 ? distance(start, limit) : distance(limit, start);
  const uint64_t stride = delta > 0 ? distance(0, delta) : distance(delta, 0);
  const uint64_t count = span == 0 ? 0 : (span - 1) / stride + 1;
  if (count > uint64_t{kMaxElements}) fail_long_range();
  return cast(call.builder.iota(static_cast<int64_t>(count)), dtype) * delta + start;
}

Array real_positions(Builder& builder, int64_t count) {
  return cast(positions(builder, count), DType::Float64);
}

// In float64, which holds each position.
Array float_range(const Call& call) {
  const DType dtype = call.input(0).dtype;
  const double start = call.read_real(0, set_of(dtype));
  const double limit = call.read_real(1, set_of(dtype));
  const double delta = call.read_real(2, set_of(dtype));
  if (delta == 0) fail(ErrorKind::Value, "delta is 0");
  const double count = std::ceil((limit - start) / delta);
  if (std::isnan(count)) fail(ErrorKind::Value, "(limit - start) / delta is not a number");
  if (count > kMaxElements) fail_long_range();
  return held_as(
      start + delta * real_positions(call.builder, static_cast<int64_t>(std::max(count, 0.0))),
      dtype);
}

Array range(const Call& call) {
  return is_float(call.input(0).dtype) ? float_range(call) : integer_range(call);
}

// a0 - a1 cos(t) + a2 cos(2t), as t goes once round the circle.
Array cosine_window(const Call& call, double a0, double a1, double a2) {
  const int64_t size = call.read_integer(0, kIndices);
  if (size < 0) fail(ErrorKind::Shape, "size is ", size, " but must not be negative");
  const int64_t period = call.flag("periodic", true) ? size : size - 1;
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

constexpr Rule kRules[] = {
    {"BlackmanWindow", blackman_window, kIndices},
    {"ConstantOfShape", constant_of_shape, kIndices},
    {"HammingWindow", hamming_window, kIndices},
    {"HannWindow", hann_window, kIndices},
    {"Range", range, set_of(DType::Int16, DType::Int64) | kFloats, 3},
    {"Shape", shape_of, kAll},
    {"Size", element_total, kAll},
};

}  // namespace

std::span<const Rule> source_rules() { return kRules; }

}  // namespace halcast::lower
