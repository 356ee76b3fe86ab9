// What the math functions share: float formats, polynomials, rounding, and sums of two floats.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "generators/exact.hpp"
#include "generators/math/coefficients.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Every math function asks this, so it is also where another type is refused.
inline bool is_float64(const Expr& x) {
  if (x.type() != Halide::Float(32) && x.type() != Halide::Float(64))
    fail(ErrorKind::Type, "math takes float32 or float64, not ", type_name(x.type()));
  return bits_in(x) == 64;
}
inline int fraction_bits(const Expr& x) { return is_float64(x) ? 52 : 23; }
inline int exponent_bias(const Expr& x) { return is_float64(x) ? 1023 : 127; }
inline double two_to(int exponent) { return std::ldexp(1.0, exponent); }

// A NaN passes through these.
inline Expr at_most(const Expr& x, double limit) { return fast_min(limit, x); }
inline Expr at_least(const Expr& x, double limit) { return fast_max(limit, x); }
inline Expr clamp(const Expr& x, double low, double high) {
  return at_most(at_least(x, low), high);
}

inline Expr from_bits(const Expr& bits) { return bit_cast(Halide::Float(bits_in(bits)), bits); }

// AVX-512 takes floats apart, and scales them, in single instructions. The other instruction sets
// reach the same bits in more steps.
inline bool has_exponent_instructions() { return target_isa() == Isa::Avx512; }

inline std::span<const double> pick(const Coefficients& table, const Expr& x) {
  return is_float64(x) ? table.float64 : table.float32;
}

inline Expr polynomial(const Expr& x, std::span<const double> coefficients) {
  Expr sum = like(x, coefficients.back());
  for (size_t k = coefficients.size() - 1; k-- > 0;) sum = mul_add(sum, x, coefficients[k]);
  return sum;
}

inline Expr polynomial(const Expr& x, const Coefficients& table) {
  return polynomial(x, pick(table, x));
}

// x + x^3 P(x^2).
inline Expr odd_polynomial(const Expr& x, const Coefficients& table) {
  const Expr z = x * x;
  return mul_add(x * z, polynomial(z, table), x);
}

// Adding this rounds a small number to an integer, which the sum's last bits then hold.
inline double rounder(const Expr& x) { return 1.5 * two_to(fraction_bits(x)); }

struct Rounded {
  Expr whole;
  Expr sum;  // With the rounder.

  // The float whose biased exponent is `whole` plus what was added to the rounder.
  Expr power_of_two() const { return from_bits(as_unsigned(sum) << fraction_bits(sum)); }
  // The sign bit if `whole` is odd.
  Expr parity() const { return from_bits(as_unsigned(sum) << (bits_in(sum) - 1)); }
};

inline Rounded round_product(const Expr& a, const Argument& b, double rounder) {
  const Expr sum = mul_add(a, b, rounder);
  return {sum - rounder, sum};
}

// An unevaluated sum, which has more precision than one float.
struct Sum {
  Expr high;
  Expr low;

  Expr value() const { return high + low; }
};

// Exact if `large` is zero or has an exponent no lower than that of `small`.
inline Sum exact_sum(const Expr& large, const Expr& small) {
  const Expr high = large + small;
  return {high, (large - high) + small};
}

// Veltkamp's split: products of the halves are exact.
inline Sum halves(const Expr& x) {
  const Expr scaled = x * (two_to(fraction_bits(x) / 2 + 1) + 1);
  const Expr high = scaled - (scaled - x);
  return {high, x - high};
}

// Exact away from overflow and underflow.
inline Sum exact_product(const Expr& a, const Expr& b) {
  const Expr high = a * b;
  if (has_fma()) return {high, mul_add(a, b, negate(high))};
  const Sum p = halves(a);
  const Sum q = halves(b);
  return {high, p.high * q.high - high + p.high * q.low + p.low * q.high + p.low * q.low};
}

// 2^exponent * m, where m is in [3/4, 3/2), or without FMA in [sqrt(1/2), sqrt(2)).
struct Factored {
  Expr exponent;
  Expr m;
};

// For a positive normal x.
Factored factor_normal(const Expr& x);
// For any x. Unless it is positive and finite, the exponent is log(x), or else m is NaN.
Factored factor(const Expr& x);

// exp(x.high + x.low), where x.low is finite and at most a few ULP of x.high.
Expr exp(const Sum& x);
// 2^(whole + fraction) in float32, for any integer and a fraction within a half of zero.
Expr exp2(const Expr& whole, const Expr& fraction);

}  // namespace halcast::gen::math
