#include "generators/ops/cast.hpp"

#include <cmath>

namespace halcast::gen {
namespace {

using Halide::Float;
using Halide::Int;
using Halide::UInt;

// Drops `dropped` low bits, to nearest with ties to even.
Expr shift_right_rounding(const Expr& bits, int dropped) {
  return (bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped;
}

constexpr int kFloat16Shift = 23 - 10;
constexpr int kFloat16Rebias = (127 - 15) << 23;

Expr widen_float16(const Expr& half) {
  if (target_isa() != Isa::Sse41) return widen_float16_natively(half);
  const Expr bits = convert(UInt(32), half);
  const Expr magnitude = as_signed(bits & 0x7fff);
  const Expr rebias = select(magnitude >= 0x7c00, 2 * kFloat16Rebias, kFloat16Rebias);
  const Expr normal = bit_cast(Float(32), (magnitude << kFloat16Shift) + rebias);
  const Expr denormal = convert(Float(32), magnitude) * 0x1p-24;
  return copysign(select(magnitude < 0x400, denormal, normal), bit_cast(Float(32), bits << 16));
}

Expr narrow_float16(const Expr& x) {
  if (target_isa() != Isa::Sse41) return narrow_float16_natively(x);
  const Expr magnitude = fast_min(abs(x), 0x1p16);  // That much rounds to infinity.
  const Expr normal = shift_right_rounding(as_unsigned(magnitude) - kFloat16Rebias, kFloat16Shift);
  // The last place of a half is that of a float16 denormal, so the sum is rounded as one is.
  const Expr denormal = as_unsigned(magnitude + 0.5) & 0x7ff;
  const Expr bits = select(is_nan(x), 0x7e00, select(magnitude < 0x1p-14, denormal, normal));
  return convert(UInt(16), bits | ((as_unsigned(x) >> 16) & 0x8000));
}

Expr narrow_bfloat16(const Expr& x) {
  return convert(UInt(16), select(is_nan(x), 0x7fc0, shift_right_rounding(as_unsigned(x), 16)));
}

// The next two round to odd: an inexact result gets its last bit set, so that rounding it again to
// fewer bits gives what rounding once would.
Expr odd_float32(const Expr& x) {
  const Expr nearest = convert(Float(32), x);
  const Expr back = convert(Float(64), nearest);
  const Expr toward_zero = as_unsigned(nearest) - convert(UInt(32), abs(back) > abs(x));
  return bit_cast(Float(32), toward_zero | convert(UInt(32), back != x));
}

Expr odd_float64(const Expr& integer) {
  if (bits_in(integer) < 64) return convert(Float(64), integer);
  constexpr int kExcess = (1 << (64 - 53)) - 1;
  const Expr bits = as_unsigned(integer);
  const Expr odd =
      bit_cast(integer.type(), (bits | ((bits & kExcess) + kExcess)) & ~uint64_t{kExcess});
  return convert(Float(64), select((magnitude_of(integer) >> 53) == 0, integer, odd));
}

Expr to_half(const Expr& x, DType half) {
  if (x.type() == Float(64)) return odd_float32(x);
  // An integer that float32 cannot hold is infinite in float16.
  const bool inexact = !x.type().is_float() && bits_in(x) > 16 && half == DType::BFloat16;
  return inexact ? odd_float32(odd_float64(x)) : convert(Float(32), x);
}

Expr saturate(const Expr& x, Type to) {
  const long double beyond = std::ldexp(1.0L, to.is_int() ? to.bits() - 1 : to.bits());
  // An unsigned result's bound turns NaN into 0 by itself.
  const Expr number = to.is_int() ? fast_max(select(is_nan(x), 0, x), -beyond) : fast_max(x, 0);
  if (to.bits() >= bits_in(x)) return select(x >= beyond, to.max(), convert(to, number));
  const Expr clamped = fast_min(number, beyond - 1);
  return convert(to, to.bits() < 32 ? convert(Int(32), clamped) : clamped);
}

// Most numbers fit 32 bits, where they need no clamp and every x86 converts whole vectors.
Expr to_integer(const Expr& x, Type to) {
  if (to != Int(64) || target_isa() == Isa::Neon) return saturate(x, to);
  return patch_rare_lanes(!(abs(x) < 0x1p31), convert(to, convert(Int(32), x)), saturate(x, to));
}

// The same the other way, where int64 would be converted a lane at a time.
Expr to_float(const Expr& x, Type to) {
  const bool by_lane = target_isa() == Isa::Sse41 || target_isa() == Isa::Avx2;
  if (x.type() != Int(64) || !by_lane) return convert(to, x);
  const Expr is_large = ((as_unsigned(x) + 0x80000000) & 0xffffffff00000000) != 0;
  return patch_rare_lanes(is_large, convert(to, convert(Int(32), x)), convert(to, x));
}

}  // namespace

Type stored_type(DType dtype) {
  const int bits = 8 * size_of(dtype);
  if (is_float(dtype) && !is_half(dtype)) return Float(bits);
  return is_signed(dtype) ? Int(bits) : UInt(bits);
}

Expr to_stored(const Expr& value, DType dtype) {
  return bit_cast(stored_type(dtype), value.type().is_bool() ? convert(UInt(8), value) : value);
}

Expr to_working(const Expr& value, DType dtype) {
  if (dtype == DType::Bool) return convert(Halide::Bool(), value);
  const Expr stored = to_stored(value, dtype);
  if (dtype == DType::Float16) return widen_float16(stored);
  return dtype == DType::BFloat16 ? bit_cast(Float(32), convert(UInt(32), stored) << 16) : stored;
}

Expr from_working(const Expr& value, DType dtype) {
  if (dtype == DType::Float16) return narrow_float16(value);
  return dtype == DType::BFloat16 ? narrow_bfloat16(value) : value;
}

Expr cast_to(DType to, const Expr& value) {
  const Type type = to == DType::Bool ? Halide::Bool() : stored_type(widened(to));
  if (value.type().is_bool() && to != DType::Bool)
    return select(value, constant(type, 1), constant(type, 0));
  if (is_half(to)) return to_half(value, to);
  if (value.type().is_float() && is_integer(to)) return to_integer(value, type);
  return is_float(to) ? to_float(value, type) : convert(type, value);
}

}  // namespace halcast::gen
