#include "generators/ops/division.hpp"

#include <limits>

namespace halcast::gen {
namespace {

using Halide::Float;
using Halide::UInt;

// The high half of a product of unsigned integers, or for 64 bits up to 2 less: that leaves out
// the carries from the low half, and one multiplication in four.
Expr estimate_high_product(const Expr& a, const Expr& b) {
  if (bits_in(a) < 64) {
    const Type wide = a.type().widen();
    return convert(a.type(), convert(wide, a) * convert(wide, b) >> bits_in(a));
  }
  const auto low = [](const Expr& x) { return x & 0xffffffff; };
  const auto high = [](const Expr& x) { return x >> 32; };
  return high(a) * high(b) + (high(a) * low(b) >> 32) + (low(a) * high(b) >> 32);
}

// Barrett's reduction, whose set-up is one scalar division. A product with the reciprocal falls
// short of the quotient by at most 1, and its estimate by at most 3.
Division divide_by_uniform(const Expr& a, const Expr& b) {
  Expr quotient = estimate_high_product(a, div_round_to_zero(b.type().max(), b));
  Expr remainder = a - quotient * b;
  const auto take_out = [&](const Expr& multiple, const Expr& count) {
    quotient = select(remainder >= multiple, quotient + count, quotient);
    remainder = min(remainder, remainder - multiple);
  };
  // Where twice the divisor would overflow, the step takes out nothing.
  const Expr huge = as_signed(b) < 0;
  if (bits_in(a) == 64) take_out(select(huge, 0, b + b), select(huge, 0, like(b, 2)));
  take_out(b, like(b, 1));
  return {quotient, remainder};
}

// The quotient of two integers that a float holds exactly is never rounded up to an integer.
Expr divide_as_floats(const Expr& a, const Expr& b) {
  if (bits_in(a) < 32) {
    return convert(a.type(),
                   convert(Halide::Int(32), convert(Float(32), a) / convert(Float(32), b)));
  }
  // Below 2^52, an integer is the last bits of its sum with 2^52.
  const Expr bias = constant(Float(64), 0x1p52);
  const auto to_float = [&](const Expr& x) { return or_bits(bias, convert(UInt(64), x)) - bias; };
  return convert(a.type(),
                 as_unsigned(trunc(to_float(a) / to_float(b)) + bias) ^ as_unsigned(bias));
}

// Takes out an underestimate twice: the first leaves a quotient below 2^16, the second 0 or 1.
Expr divide_in_two_steps(const Expr& a, const Expr& b) {
  const Expr reciprocal = (1 - 0x1p-50) / convert(Float(64), b);
  const auto estimate = [&](const Expr& x) {
    return convert(UInt(64), convert(Float(64), x) * reciprocal);
  };
  const Expr first = estimate(a);
  const Expr rest = a - first * b;
  const Expr second = estimate(rest);
  return first + second + convert(UInt(64), rest - second * b >= b);
}

Expr unsigned_quotient(const Expr& a, const Expr& b) {
  if (bits_in(a) < 64) return divide_as_floats(a, b);
  // Only AVX-512 both converts and multiplies vectors of 64-bit integers.
  if (target_isa() == Isa::Avx512) return divide_in_two_steps(a, b);
  return branch_if_any(((a | b) >> 52) != 0, div_round_to_zero(a, b), divide_as_floats(a, b));
}

Division divide_unsigned(const Expr& a, const Expr& b, bool uniform) {
  if (uniform) return divide_by_uniform(a, b);
  const Expr quotient = unsigned_quotient(a, b);
  return {quotient, a - quotient * b};
}

// Of two numbers that are neither zero nor NaN.
Expr signs_differ(const Expr& a, const Expr& b) {
  return a.type().is_float() ? (a < 0) ^ (b < 0) : (a ^ b) < 0;
}

Expr negate_if(const Expr& mask, const Expr& x) { return as_signed(select(mask, negate(x), x)); }

}  // namespace

Division divide_integers(const Expr& a, const Expr& b, bool uniform) {
  const auto [quotient, remainder] =
      divide_unsigned(magnitude_of(a), max(magnitude_of(b), 1), uniform);
  if (a.type().is_uint()) return {quotient, remainder};
  return {negate_if(signs_differ(a, b), quotient), negate_if(a < 0, remainder)};
}

// While the quotient's integer part is exact, or rounded up by 1, one FMA gives the rest exactly.
Expr float_remainder(const Expr& a, const Expr& b) {
  if (!has_fma()) return patch_with_libm(constant(Halide::Bool(), 1), a, "fmod", {a, b});
  const Expr divisor = abs(b);
  const Expr quotient = trunc(abs(a) / divisor);
  const Expr rest = mul_add(negate(quotient), divisor, abs(a));
  const Expr usual = copysign(select(rest < 0, rest + divisor, rest), a);
  const double limit = bits_in(a) == 32 ? 0x1p24 : 0x1p53;
  const Expr is_usual = quotient < limit && divisor < std::numeric_limits<double>::infinity();
  return patch_with_libm(!is_usual, usual, "fmod", {a, b});
}

Division divide_flooring(const Expr& a, const Expr& b, bool uniform) {
  const auto floored = [&](const Division& x) -> Division {
    const Expr overshot = x.remainder != 0 && signs_differ(x.remainder, b);
    return {select(overshot, subtract(x.quotient, like(a, 1)), x.quotient),
            select(overshot, add(x.remainder, b), x.remainder)};
  };
  if (!a.type().is_float()) return floored(divide_integers(a, b, uniform));

  const Expr rest = float_remainder(a, b);
  const auto [near_whole, remainder] = floored({(a - rest) / b, rest});
  const Expr below = floor(near_whole);
  const Expr whole = select(near_whole - below > 0.5, below + 1, below);
  return {select(b == 0, a / b, select(near_whole == 0, sign_bit(a / b), whole)),
          select(remainder == 0, sign_bit(b), remainder)};
}

}  // namespace halcast::gen
