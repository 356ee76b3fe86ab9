// Activations, in forms that neither overflow nor cancel.
#include <cmath>
#include <numbers>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

// Applies a formula to the widened input, so that its numbers are not rounded to 16 bits.
template <Array (*formula)(const Call&, const Array&)>
Array widely(const Call& call) {
  return held_as(formula(call, widen(call.input(0))), call.input(0).dtype);
}

// Spares a pass over the data where the factor is 1, as it is by default.
Array scaled(double factor, const Array& x) { return factor == 1 ? x : factor * x; }

Array prelu(const Call& call) {
  const Array& x = call.input(0);
  Array slope = call.peer(1);
  // At opset 6, a vector holds a slope for each channel.
  if (call.opset < 7 && slope.rank() == 1 && x.rank() > 2) slope = align_at(slope, 1, x.rank());
  require_broadcast_to("slope", slope, x.shape);
  return where(x < 0, slope * x, x);
}

Array leaky_relu(const Call& call, const Array& x) {
  return where(x < 0, call.real("alpha", 0.01F) * x, x);
}

Array thresholded_relu(const Call& call, const Array& x) {
  return where(x > call.real("alpha", 1), x, 0);
}

Array elu(const Call& call, const Array& x) {
  return where(x < 0, scaled(call.real("alpha", 1), expm1(x)), x);
}

Array selu(const Call& call, const Array& x) {
  const double alpha = call.real("alpha", 1.67326319F);
  const double gamma = call.real("gamma", 1.05070102F);
  return where(x > 0, gamma * x, gamma * alpha * expm1(x));
}

Array celu(const Call& call, const Array& x) {
  const double alpha = call.real("alpha", 1);
  return where(x < 0, scaled(alpha, expm1(scaled(1 / alpha, x))), x);
}

// 1 + erf(z) is erfc(-z) and 1 + tanh(z) is 2 sigmoid(2z), which keep their digits for negative z.
Array gelu(const Call& call, const Array& x) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  if (call.choice("approximate", {"none", "tanh"}) == "none") {
    return 0.5 * x * erfc(-sqrt2 / 2 * x);
  }
  constexpr double kSlope = 2 * sqrt2 * inv_sqrtpi;
  return x * sigmoid(x * (kSlope + kSlope * 0.044715 * (x * x)));
}

Array hard_sigmoid(const Call& call, const Array& x) {
  return clamp(call.real("alpha", 0.2F) * x + call.real("beta", 0.5F), 0, 1);
}

Array hard_swish(const Call& /*call*/, const Array& x) {
  return x * clamp((x + 3) * (1.0 / 6), 0, 1);
}

Array swish(const Call& call, const Array& x) {
  return x * sigmoid(scaled(call.real("alpha", 1), x));
}

// An activation of input 0, times input 1.
template <Array (*activation)(const Call&, const Array&)>
Array gated(const Call& call, const Array& x) {
  require_shape("B", call.peer(1), x.shape);
  return activation(call, x) * widen(call.input(1));
}

Array softplus(const Call& /*call*/, const Array& x) { return maximum(x, 0) + log1p(exp(-abs(x))); }

Array softsign(const Call& /*call*/, const Array& x) { return x / (1 + abs(x)); }

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). From x = 20 it rounds to 1.
Array mish(const Call& /*call*/, const Array& x) {
  const Array e = exp(minimum(x, 20));
  const Array n = e * (e + 2);
  return x * (n / (n + 2));
}

// x + shift, truncated toward zero, in integer arithmetic.
Array add_truncating(const Array& x, double shift) {
  const double whole = std::floor(shift);
  const Array sum = x + cast(x.builder->real(whole, DType::Int64), x.dtype);
  return whole == shift ? sum : sum + cast(sum < 0, x.dtype);
}

Array shrink(const Call& call, const Array& x) {
  const double bias = call.real("bias", 0);
  const double lambda = call.real("lambd", 0.5F);
  if (is_float(x.dtype)) return where(x < -lambda, x + bias, where(x > lambda, x - bias, 0));
  // A bound saturates when it is cast, so each comparison faces the way in which that is harmless.
  const double bound = std::floor(lambda);
  const Array below = lambda < 0 ? x <= -bound - 1 : x < -bound;
  const Array above = lambda < 0 ? x >= bound + 1 : x > bound;
  return where(below, add_truncating(x, bias), where(above, add_truncating(x, -bias), 0));
}

constexpr Row kRows[] = {
    {"Celu", widely<celu>, kFloats, 1, kUnary},
    {"Elu", widely<elu>, kFloats, 1, kUnary},
    {"GeGLU", widely<gated<gelu>>, kFloats, 2, 0, same_shape},
    {"Gelu", widely<gelu>, kFloats, 1, kUnary | kHeavy},
    {"HardSigmoid", widely<hard_sigmoid>, kFloats, 1, kUnary},
    {"HardSwish", widely<hard_swish>, kFloats, 1, kUnary},
    {"LeakyRelu", widely<leaky_relu>, kFloats, 1, kUnary},
    {"Mish", widely<mish>, kFloats, 1, kUnary},
    {"PRelu", prelu, kNumbers, 2, 0, broadcast_inputs},
    {"Selu", widely<selu>, kFloats, 1, kUnary},
    {"Shrink", widely<shrink>, kNumbers, 1, kUnary},
    {"Softplus", widely<softplus>, kFloats, 1, kUnary},
    {"Softsign", widely<softsign>, kFloats, 1, kUnary},
    {"SwiGLU", widely<gated<swish>>, kFloats, 2, 0, same_shape},
    {"Swish", widely<swish>, kFloats, 1, kUnary},
    {"ThresholdedRelu", widely<thresholded_relu>, kFloats, 1, kUnary},
};

}  // namespace

std::span<const Row> activation_rows() { return kRows; }

}  // namespace halcast::ops
