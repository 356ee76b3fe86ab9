// Arithmetic, bounds, comparisons, logic and casts: mostly one primitive each.
#include <cmath>
#include <limits>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "graph/ops/shape_arithmetic.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

template <Op op>
Array unary(const Call& call) {
  return map(op, call.input(0));
}

// Up to opset 6, the second operand's first axis falls on `axis` of the first operand.
Array second_operand(const Call& call, DTypeSet dtypes) {
  const Array& b = call.input(1, dtypes);
  if (call.opset >= 7 || !call.flag("broadcast")) return b;
  const Array& a = call.input(0);
  const bool aligned = call.node.find("axis") != nullptr && b.size() != 1;
  const Array result = aligned ? align_at(b, call.axis(0, a.rank()), a.rank()) : b;
  require_broadcast_to("B", result, a.shape);
  return result;
}

template <Op op>
Array binary(const Call& call) {
  return map(op, call.input(0), second_operand(call, set_of(call.input(0).dtype)));
}

// Combines all the inputs from the left.
template <Op op>
Array variadic(const Call& call) {
  Array result = call.input(0);
  for (size_t at = 1; at < call.inputs.size(); ++at) result = map(op, result, call.peer(at));
  return result;
}

Array average(const Call& call) {
  return held_as(widen(variadic<Op::Add>(call)) / call.inputs.size(), call.input(0).dtype);
}

Array mod(const Call& call) {
  const int64_t fmod = call.integer("fmod", 0);
  if (fmod != 0 && fmod != 1) {
    fail(ErrorKind::Invalid, "attribute \"fmod\" is ", fmod, " but must be 0 or 1");
  }
  return map(fmod == 1 ? Op::FMod : Op::Mod, call.input(0), call.peer(1));
}

Array bit_shift(const Call& call) {
  call.node.get<std::string>("direction");  // It has no default.
  const bool left = call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return map(left ? Op::ShiftLeft : Op::ShiftRight, call.input(0), call.peer(1));
}

Array power_in(DType dtype, const Array& x, const Array& y) {
  return map(Op::Pow, cast(x, dtype), cast(y, dtype));
}

// An exponent beyond 2^53 is split into two that float64 holds.
Array float_to_integer_power(const Array& x, const Array& n) {
  constexpr double kExact = 0x1p53;
  constexpr DType kWide = DType::Float64;
  if (size_of(n.dtype) <= 2) return power_in(widened(x.dtype), x, n);
  const std::optional<double> known = n.builder->uniform_value(n);
  if (size_of(n.dtype) == 4 || (known && std::abs(*known) < kExact)) return power_in(kWide, x, n);
  const Array low = where(abs(cast(n, kWide)) < kExact, 0, map(Op::FMod, n, 2048));
  return power_in(kWide, x, n - low) * power_in(kWide, x, low);
}

// A whole exponent gives the exact, wrapping result that an integer one would.
Array integer_to_float_power(const Array& x, const Array& exponent) {
  const Array y = widen(exponent);
  const Array whole = equal(rint(y), y) & (abs(y) < 0x1p63);
  return where(whole, cast(power_in(DType::Int64, x, where(whole, y, 0)), x.dtype),
               cast(power_in(DType::Float64, x, y), x.dtype));
}

Array mixed_power(const Array& x, const Array& y) {
  if (is_integer(x.dtype)) {
    if (is_float(y.dtype)) return integer_to_float_power(x, y);
    return power_in(is_signed(y.dtype) ? DType::Int64 : DType::UInt64, x, y);
  }
  if (is_integer(y.dtype)) return float_to_integer_power(x, y);
  return power_in(y.dtype == DType::Float64 ? y.dtype : widened(x.dtype), x, y);
}

Array power(const Call& call) {
  const Array& x = call.input(0);
  const Array y = second_operand(call, kNumbers);
  return x.dtype == y.dtype ? map(Op::Pow, x, y) : held_as(mixed_power(x, y), x.dtype);
}

// Opset 9 takes integers.
Array error_function(const Call& call) {
  const Array& x = call.input(0);
  return cast(map(Op::Erf, is_float(x.dtype) ? x : cast(x, DType::Float64)), x.dtype);
}

Array detect_infinity(const Call& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Array& x = call.input(0);
  const bool negative = call.flag("detect_negative", true);
  const bool positive = call.flag("detect_positive", true);
  if (negative != positive) return equal(x, positive ? kInfinity : -kInfinity);
  return positive ? is_inf(x) : expand(call.builder.integer(0, DType::Bool), x.shape);
}

Array relu(const Call& call) { return maximum(call.input(0), 0); }

// A bound that is left out is the dtype's finite limit, so no infinity passes.
Array clip(const Call& call) {
  const Array& x = call.input(0);
  Builder& builder = call.builder;
  // ONNX Runtime clips 16-bit floats as float32, and ignores a bound that is NaN.
  const DType limits = call.dialect == Dialect::OnnxRuntime ? widened(x.dtype) : x.dtype;
  const auto bound = [&](size_t at, std::string_view name, const Array& missing) {
    if (call.has(at)) return call.refusing_nan(call.scalar(at, set_of(x.dtype)));
    const float* value = call.opset < 11 ? call.node.get_if<float>(name) : nullptr;
    return value != nullptr ? like(x, *value) : held_as(missing, x.dtype);
  };
  return minimum(maximum(x, bound(1, "min", builder.lowest(limits))),
                 bound(2, "max", builder.highest(limits)));
}

Array select(const Call& call) {
  return where(call.input(0), call.input(1), call.input(2, set_of(call.input(1).dtype)));
}

// The specification leaves a float beyond an integer's range undefined, and ONNX Runtime leaves it
// to the CPU: it converts to 32 or 64 bits, and keeps the low ones. So -1.0 is 255 as a uint8.
Array truncate_natively(const Array& x, DType dtype) {
  const DType whole = size_of(dtype) == 8 ? DType::Int64 : DType::Int32;
  Array result = cast(x, whole);
#if defined(__x86_64__)  // Which gives the lowest integer for NaN and for all that is too large.
  result = where(x < std::ldexp(1.0, 8 * size_of(whole) - 1), result, x.builder->lowest(whole));
#endif
  return cast(result, dtype);
}

Array convert(const Call& call, DType dtype) {
  const Array& x = call.input(0);
  if (call.dialect != Dialect::OnnxRuntime) return cast(x, dtype);
  if (is_float(x.dtype) && is_integer(dtype)) return truncate_natively(widen(x), dtype);
  return call.flag(kHoldsResult) ? held_as(x, dtype) : cast(x, dtype);
}

Array cast_to(const Call& call) { return convert(call, call.dtype("to")); }
Array cast_like(const Call& call) { return convert(call, call.input(1).dtype); }
Array bit_cast_to(const Call& call) { return bit_cast(call.input(0), call.dtype("to")); }

std::optional<DType> asked_dtype(const Site& site) { return site.dtype("to"); }

constexpr Inference kGivesBool{nullptr, always<DType::Bool>};
template <Op op>
constexpr Inference kArithmetic{nullptr, kSameDType, arithmetic_elements<op>};
template <Op op>
constexpr Inference kComparison{nullptr, always<DType::Bool>, comparison_elements<op>};

constexpr Row kRows[] = {
    {"Abs", unary<Op::Abs>, kNumbers, 1, kUnary},
    {"Acos", unary<Op::Acos>, kFloats, 1, kUnary},
    {"Acosh", unary<Op::Acosh>, kFloats, 1, kUnary},
    {"Add", binary<Op::Add>, kNumbers, 2, kBroadcasts, kArithmetic<Op::Add>},
    {"And", binary<Op::And>, kBool, 2, kBroadcasts},
    {"Asin", unary<Op::Asin>, kFloats, 1, kUnary},
    {"Asinh", unary<Op::Asinh>, kFloats, 1, kUnary},
    {"Atan", unary<Op::Atan>, kFloats, 1, kUnary},
    {"Atanh", unary<Op::Atanh>, kFloats, 1, kUnary},
    {"BitCast", bit_cast_to, kAll, 1, kUnary, {nullptr, asked_dtype}},
    {"BitShift", bit_shift, kIntegers, 2, kBroadcasts},
    {"BitwiseAnd", binary<Op::And>, kIntegers, 2, kBroadcasts},
    {"BitwiseNot", unary<Op::Not>, kIntegers, 1, kUnary},
    {"BitwiseOr", binary<Op::Or>, kIntegers, 2, kBroadcasts},
    {"BitwiseXor", binary<Op::Xor>, kIntegers, 2, kBroadcasts},
    {"Cast", cast_to, kAll, 1, kUnary | kPicks, {nullptr, asked_dtype, cast_elements}},
    {"CastLike", cast_like, kAll, 2, kUnary | kPicks, {nullptr, dtype_of_input<1>}},
    {"Ceil", unary<Op::Ceil>, kFloats, 1, kUnary},
    {"Clip", clip, kNumbers, 3, kUnary | kBounded},
    {"Cos", unary<Op::Cos>, kFloats, 1, kUnary},
    {"Cosh", unary<Op::Cosh>, kFloats, 1, kUnary},
    {"Div", binary<Op::Div>, kNumbers, 2, kBroadcasts | kDivides, kArithmetic<Op::Div>},
    {"Equal", binary<Op::Equal>, kAll, 2, kBroadcasts | kBounded, kComparison<Op::Equal>},
    {"Erf", error_function, kNumbers, 1, kUnary | kHeavy},
    {"Exp", unary<Op::Exp>, kFloats, 1, kUnary},
    {"Expm1", unary<Op::Expm1>, kFloats, 1, kUnary},
    {"Floor", unary<Op::Floor>, kFloats, 1, kUnary},
    {"Greater", binary<Op::Greater>, kNumbers, 2, kBroadcasts | kBounded, kComparison<Op::Greater>},
    {"GreaterOrEqual", binary<Op::GreaterOrEqual>, kNumbers, 2, kBroadcasts | kBounded,
     kComparison<Op::GreaterOrEqual>},
    {"IsInf", detect_infinity, kFloats, 1, kUnary, kGivesBool},
    {"IsNaN", unary<Op::IsNaN>, kFloats, 1, kUnary, kGivesBool},
    {"Less", binary<Op::Less>, kNumbers, 2, kBroadcasts | kBounded, kComparison<Op::Less>},
    {"LessOrEqual", binary<Op::LessOrEqual>, kNumbers, 2, kBroadcasts | kBounded,
     kComparison<Op::LessOrEqual>},
    {"Log", unary<Op::Log>, kFloats, 1, kUnary},
    {"Log1p", unary<Op::Log1p>, kFloats, 1, kUnary},
    {"Max", variadic<Op::Max>, kNumbers, kMany, kBroadcasts},
    {"Mean", average, kFloats, kMany, kBroadcasts},
    {"Min", variadic<Op::Min>, kNumbers, kMany, kBroadcasts},
    {"Mod", mod, kNumbers, 2, kBroadcasts | kDivides | kBounded},
    {"Mul", binary<Op::Mul>, kNumbers, 2, kBroadcasts, kArithmetic<Op::Mul>},
    {"Neg", unary<Op::Neg>, kNumbers, 1, kUnary},
    {"Not", unary<Op::Not>, kBool, 1, kUnary},
    {"Or", binary<Op::Or>, kBool, 2, kBroadcasts},
    {"Pow", power, kNumbers, 2, kBroadcasts | kHeavy},
    {"Reciprocal", unary<Op::Reciprocal>, kFloats, 1, kUnary},
    {"Relu", relu, kNumbers, 1, kUnary},
    {"Round", unary<Op::Round>, kFloats, 1, kUnary},
    {"Sigmoid", unary<Op::Sigmoid>, kFloats, 1, kUnary},
    {"Sign", unary<Op::Sign>, kNumbers, 1, kUnary},
    {"Sin", unary<Op::Sin>, kFloats, 1, kUnary},
    {"Sinh", unary<Op::Sinh>, kFloats, 1, kUnary},
    {"Sqrt", unary<Op::Sqrt>, kFloats, 1, kUnary},
    {"Sub", binary<Op::Sub>, kNumbers, 2, kBroadcasts, kArithmetic<Op::Sub>},
    {"Sum", variadic<Op::Add>, kFloats, kMany, kBroadcasts},
    {"Tan", unary<Op::Tan>, kFloats, 1, kUnary},
    {"Tanh", unary<Op::Tanh>, kFloats, 1, kUnary},
    {"Where", select, kBool, 3, kBroadcasts | kHeavy, {nullptr, dtype_of_input<1>, where_elements}},
    {"Xor", binary<Op::Xor>, kBool, 2, kBroadcasts},
};

}  // namespace

std::span<const Row> elementwise_rows() { return kRows; }

}  // namespace halcast::ops
