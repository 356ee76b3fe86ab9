// What the math functions share: float formats, polynomials, rounding, and sums of two floats.
#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <string>

#include "generators/exact.hpp"
#include "generators/math/coefficients.hpp"

namespace halcast::gen::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

inline bool is_float64(Value x) { return x.dtype() == DType::Float64; }
inline int fraction_bits(Value x) { return is_float64(x) ? 52 : 23; }
inline int exponent_bias(Value x) { return is_float64(x) ? 1023 : 127; }
inline double two_to(int exponent) { return std::ldexp(1.0, exponent); }

inline Value like(Value x, double number) { return constant(x.dtype(), number); }

// A NaN passes through these.
inline Value at_most(Value x, double limit) { return fast_min(limit, x); }
inline Value at_least(Value x, double limit) { return fast_max(limit, x); }
inline Value clamp(Value x, double low, double high) { return at_most(at_least(x, low), high); }

inline Value from_bits(Value bits) {
  return bit_cast(bits.bits() == 64 ? DType::Float64 : DType::Float32, bits);
}
inline Value sign_bit(Value x) { return x & like(x, -0.0); }

// AVX-512 takes floats apart, and scales them, in single instructions. The other instruction sets
// reach the same bits in more steps.
inline bool has_exponent_instructions() { return target_isa() == Isa::Avx512; }

// Calls one of them, on all lanes and in the current rounding mode.
inline Value exponent_instruction(const std::string& name, const Values& operands,
                                  const Values& immediates = {}) {
  const DType dtype = operands[0].dtype();
  const int lanes = register_bytes() / size_of(dtype);
  return in_pieces(lanes, operands, [&](Values arguments) {
    arguments.insert(arguments.end(), immediates.begin(), immediates.end());
    arguments.insert(arguments.end(),
                     {arguments[0], constant(unsigned_of_size(lanes / 8), (1 << lanes) - 1),
                      constant(DType::Int32, kCurrentRounding)});
    const std::string suffix = dtype == DType::Float64 ? ".pd.512" : ".ps.512";
    return intrinsic("llvm.x86.avx512.mask." + name + suffix, dtype, lanes, arguments);
  });
}

inline std::span<const double> pick(const Coefficients& table, Value x) {
  return is_float64(x) ? table.float64 : table.float32;
}

inline Value polynomial(Value x, std::span<const double> coefficients) {
  Value sum = like(x, coefficients.back());
  for (size_t k = coefficients.size() - 1; k-- > 0;) sum = mul_add(sum, x, coefficients[k]);
  return sum;
}

inline Value polynomial(Value x, const Coefficients& table) {
  return polynomial(x, pick(table, x));
}

// x + x^3 P(x^2).
inline Value odd_polynomial(Value x, const Coefficients& table) {
  const Value z = x * x;
  return mul_add(x * z, polynomial(z, table), x);
}

// Adding this rounds a small number to an integer, which the sum's last bits then hold.
inline double rounder(Value x) { return 1.5 * two_to(fraction_bits(x)); }

struct Rounded {
  Value whole;
  Value sum;  // With the rounder.

  // The float whose biased exponent is `whole` plus what was added to the rounder.
  Value power_of_two() const { return from_bits(as_unsigned(sum) << fraction_bits(sum)); }
  // The sign bit if `whole` is odd.
  Value parity() const { return from_bits(as_unsigned(sum) << (sum.bits() - 1)); }
};

inline Rounded round_product(Value a, Value b, double rounder) {
  const Value sum = mul_add(a, b, rounder);
  return {sum - rounder, sum};
}

// An unevaluated sum, which has more precision than one float.
struct Sum {
  Value high;
  Value low;

  Value value() const { return high + low; }
};

// Exact if `large` is zero or has an exponent no lower than that of `small`.
inline Sum exact_sum(Value large, Value small) {
  const Value high = large + small;
  return {high, (large - high) + small};
}

// Veltkamp's split: products of the halves are exact.
inline Sum halves(Value x) {
  const Value scaled = x * (two_to(fraction_bits(x) / 2 + 1) + 1);
  const Value high = scaled - (scaled - x);
  return {high, x - high};
}

// Exact away from overflow and underflow.
inline Sum exact_product(Value a, Value b) {
  const Value high = a * b;
  if (has_fma()) return {high, mul_add(a, b, -high)};
  const Sum p = halves(a);
  const Sum q = halves(b);
  return {high, p.high * q.high - high + p.high * q.low + p.low * q.high + p.low * q.low};
}

// 2^exponent * m, where m is in [3/4, 3/2), or without FMA in [sqrt(1/2), sqrt(2)).
struct Factored {
  Value exponent;
  Value m;
};

// For a positive normal x.
Factored factor_normal(Value x);
// For any x. Unless it is positive and finite, the exponent is log(x), or else m is NaN.
Factored factor(Value x);

// exp(x.high + x.low), where x.low is finite and at most a few ULP of x.high.
Value exp(const Sum& x);
// 2^(whole + fraction) in float32, for any integer and a fraction within a half of zero.
Value exp2(Value whole, Value fraction);

}  // namespace halcast::gen::math
