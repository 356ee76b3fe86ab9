#include "generators/ops/division.hpp"

#include <limits>

#include "generators/control.hpp"

namespace halcast::gen {
namespace {

using enum DType;

// The high half of a product of unsigned integers, or for 64 bits up to 2 less: that leaves out
// the carries from the low half, and one multiplication in four.
Value estimate_high_product(Value a, Value b) {
  if (a.bits() < 64) {
    const DType wide = unsigned_of_size(2 * size_of(a.dtype()));
    return convert(a.dtype(), convert(wide, a) * convert(wide, b) >> a.bits());
  }
  const int lanes = a.lanes();
  const auto low = [&](Value x) { return broadcast(x, lanes) & 0xffffffff; };
  const auto high = [&](Value x) { return broadcast(x, lanes) >> 32; };
  return high(a) * high(b) + (high(a) * low(b) >> 32) + (low(a) * high(b) >> 32);
}

// Barrett's reduction, whose set-up is one scalar division. A product with the reciprocal falls
// short of the quotient by at most 1, and its estimate by at most 3.
Division divide_by_scalar(Value a, Value b) {
  Value quotient = estimate_high_product(a, ~constant(b.dtype(), 0) / b);
  Value remainder = a - quotient * b;
  const auto take_out = [&](Value multiple, Value count) {
    quotient = select(remainder >= multiple, quotient + count, quotient);
    remainder = fast_min(remainder, remainder - multiple);
  };
  // Where twice the divisor would overflow, the step takes out nothing.
  const Value huge = as_signed(b) < 0;
  if (a.bits() == 64) take_out(select(huge, 0, b + b), select(huge, 0, constant(UInt64, 2)));
  take_out(b, 1);
  return {quotient, remainder};
}

// The quotient of two integers that a float holds exactly is never rounded up to an integer.
Value divide_as_floats(Value a, Value b) {
  if (a.bits() < 32) {
    return convert(a.dtype(), convert(Int32, convert(Float32, a) / convert(Float32, b)));
  }
  // Below 2^52, an integer is the last bits of its sum with 2^52.
  const Value bias = constant(Float64, 0x1p52);
  const auto to_float = [&](Value x) {
    return (bit_cast(Float64, convert(UInt64, x)) | bias) - bias;
  };
  return convert(a.dtype(), as_unsigned((trunc(to_float(a) / to_float(b)) + bias) ^ bias));
}

// Takes out an underestimate twice: the first leaves a quotient below 2^16, the second 0 or 1.
Value divide_in_two_steps(Value a, Value b) {
  const Value reciprocal = (1 - 0x1p-50) / convert(Float64, b);
  const auto estimate = [&](Value x) { return convert(UInt64, convert(Float64, x) * reciprocal); };
  const Value first = estimate(a);
  const Value rest = a - first * b;
  const Value second = estimate(rest);
  return first + second + convert(UInt64, rest - second * b >= b);
}

Division divide_unsigned(Value a, Value b) {
  if (b.lanes() == 1 && a.lanes() > 1) return divide_by_scalar(a, b);
  const auto quotient = [&] {
    if (b.lanes() == 1) return a / b;
    if (a.bits() < 64) return divide_as_floats(a, b);
    // Only AVX-512 both converts and multiplies vectors of 64-bit integers.
    if (target_isa() == Isa::Avx512) return divide_in_two_steps(a, b);
    return branch(
        any(((a | b) >> 52) != 0), [&] { return a / b; }, [&] { return divide_as_floats(a, b); });
  }();
  return {quotient, a - quotient * b};
}

Value negate_if(Value mask, Value x) { return select(mask, -x, x); }

}  // namespace

Division divide_integers(Value a, Value b) {
  const DType dtype = a.dtype();
  const auto [quotient, remainder] =
      divide_unsigned(as_unsigned(abs(a)), fast_max(as_unsigned(abs(b)), 1));
  if (!is_signed(dtype)) return {quotient, remainder};
  return {negate_if((a ^ b) < 0, as_signed(quotient)), negate_if(a < 0, as_signed(remainder))};
}

// While the quotient's integer part is exact, or rounded up by 1, one FMA gives the rest exactly.
Value float_remainder(Value a, Value b) {
  if (!has_fma()) return call_libm("fmod", {a, b});
  const Value divisor = abs(b);
  const Value quotient = trunc(abs(a) / divisor);
  const Value rest = mul_add(-quotient, divisor, abs(a));
  const Value usual = copysign(select(rest < 0, rest + divisor, rest), a);
  const double limit = a.dtype() == Float32 ? 0x1p24 : 0x1p53;
  const Value is_usual = quotient < limit && divisor < std::numeric_limits<double>::infinity();
  return patch_with_libm(!is_usual, usual, "fmod", {a, b});
}

Division divide_flooring(Value a, Value b) {
  const auto floored = [&](const Division& x) -> Division {
    const Value overshot = x.remainder != 0 && ((x.remainder < 0) ^ (b < 0));
    return {select(overshot, x.quotient - 1, x.quotient),
            select(overshot, x.remainder + b, x.remainder)};
  };
  if (is_integer(a.dtype())) return floored(divide_integers(a, b));

  const Value rest = float_remainder(a, b);
  const auto [near_whole, remainder] = floored({(a - rest) / b, rest});
  const Value below = floor(near_whole);
  const Value whole = select(near_whole - below > 0.5, below + 1, below);
  return {select(b == 0, a / b, select(near_whole == 0, copysign(0, a / b), whole)),
          select(remainder == 0, copysign(0, b), remainder)};
}

}  // namespace halcast::gen
