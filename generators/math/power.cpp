// pow(x, y), as the exponential of y times a logarithm of more than the type's precision.
#include <numbers>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

// The errors of pow_in_float32 grow with |y|, and are below half a ULP up to this.
constexpr double kModestExponent = 8;

// With a = 2^e m, y log2(a) = y e + k atanh(s), where k = 2 y / ln 2 and s = (m - 1) / (m + 1).
// The two large terms lose the integer part inside fused operations, before they are rounded.
Expr pow_in_float32(const Expr& a, const Expr& y) {
  const auto [exponent, m] = factor(a);
  const Expr f = m - 1;
  const Expr s = f / (m + 1);
  const Expr z = s * s;
  const Expr residual = mul_add(negate(s), f, mul_add(s, -2, f));
  const Expr twice_tail =
      mul_add(s * z, polynomial(z, kLog), mul_add(negate(s), residual, residual));

  const double log2e = std::numbers::log2e;
  const Sum half_k = exact_product(y, like(y, log2e));
  const Expr k = half_k.high * 2;
  const Expr k_low = mul_add(y, log2e - static_cast<float>(log2e), half_k.low) * 2;
  const Expr rest = mul_add(half_k.high, twice_tail, k_low * s);
  const Expr whole = round(mul_add(k, s, mul_add(y, exponent, rest)));
  return exp2(whole, mul_add(k, s, mul_add(y, exponent, negate(whole))) + rest);
}

// In general, y log2(a) needs 33 bits.
Expr pow_through_float64(const Expr& a, const Expr& y) {
  const auto [exponent, m] = factor_normal(convert(Halide::Float(64), a));
  const Expr s = (m - 1) / (m + 1);
  const Expr logarithm = mul_add(s, polynomial(s * s, kPowLog2), exponent);
  const Expr power = convert(Halide::Float(64), y);
  const Expr whole = round_product(power, logarithm, rounder(power)).whole;
  return exp2(convert(Halide::Float(32), whole),
              convert(Halide::Float(32), mul_add(power, logarithm, negate(whole))));
}

// a^y for a positive finite float32. A lane's own y decides its way, so neighbours change no bits.
Expr pow_float32(const Expr& a, const Expr& y) {
  if (!has_fma()) return pow_through_float64(a, y);
  return patch_rare_lanes(abs(y) > kModestExponent, pow_in_float32(a, y),
                          pow_through_float64(a, y));
}

// The logarithm of a positive finite float64, to about 64 bits: log(m) = 2 atanh(s), in which the
// terms in s and s^3 are kept in two floats each.
Sum long_log(const Expr& a) {
  const auto [exponent, m] = factor(a);
  const Expr f = m - 1;
  const Expr s = f / (m + 1);
  const Sum sf = exact_product(s, f);
  const Expr twice_s_low = (mul_add(s, -2, f) - sf.high - sf.low) * (1 - s);

  const auto two_thirds = pick(kTwoThirds, a);
  const Sum z = exact_product(s, s);
  const Sum cube = exact_product(z.high, s);
  const Sum cubic = exact_product(cube.high, like(a, two_thirds[0]));
  Expr rest = mul_add(z.low, s, cube.low) * two_thirds[0] + cubic.low;
  rest = mul_add(twice_s_low, mul_add(z.high, z.high + 1, 1), rest);
  rest = mul_add(cube.high, mul_add(z.high, polynomial(z.high, kPowLog), two_thirds[1]), rest);

  const auto parts = pick(kLn2, a);
  const Sum first = exact_sum(exponent * parts[0], s + s);
  const Sum second = exact_sum(first.high, cubic.high);
  return exact_sum(second.high, mul_add(exponent, parts[1], first.low + second.low) + rest);
}

// a^y for a positive finite float64.
Expr pow_float64(const Expr& a, const Expr& y) {
  const Sum logarithm = long_log(a);
  const Sum product = exact_product(y, logarithm.high);
  const Expr low = mul_add(y, logarithm.low, product.low);
  return exp(Sum{product.high, select(abs(product.high) < 1024, low, 0)});
}

// a^y, where a is +0, infinity or NaN. On those, this subtraction of bits is the reciprocal.
Expr pow_of_edge(const Expr& a, const Expr& y) {
  const Expr reciprocal = from_bits(as_unsigned(like(a, kInfinity)) - as_unsigned(a));
  return select(y > 0, a, select(y < 0, reciprocal, y + 1));
}

// a^y for a finite a that has no sign, unless a is 1 and y is NaN.
Expr pow_of_magnitude(const Expr& a, const Expr& y) {
  // From here on, the power of any base but 1 is out of range.
  const double limit = is_float64(a) ? 0x1p64 : 0x1p32;
  const Expr bounded = clamp(y, -limit, limit);
  const Expr result = is_float64(a) ? pow_float64(a, bounded) : pow_float32(a, bounded);
  return select(a == 0, pow_of_edge(like(a, 0), y), result);
}

// x^y for all arguments, given pow_of_magnitude(|x|, y).
Expr with_special_cases(const Expr& x, const Expr& y, const Expr& magnitude) {
  const Expr integer = floor(y) == y;
  const Expr odd = integer && floor(y * 0.5) != y * 0.5;
  Expr result = select(x < 0 && !integer, like(x, kNaN), magnitude);
  result = select(abs(x) < kInfinity, result, pow_of_edge(abs(x), y));
  result = xor_bits(result, and_bits(x, select(odd, like(x, -0.0), 0)));
  return select(y == 2, x * x, select(x == 1, 1, result));
}

}  // namespace

Expr pow(const Expr& x, const Expr& y) {
  const Expr magnitude = pow_of_magnitude(abs(x), y);
  const Expr signed_or_not_finite = as_unsigned(x) >= as_unsigned(like(x, kInfinity));
  const Expr general = patch_rare_lanes(signed_or_not_finite || (y == 2 || is_nan(y)), magnitude,
                                        with_special_cases(x, y, magnitude));
  return branch_if_any(y != 2, general, x * x);
}

}  // namespace halcast::gen::math
