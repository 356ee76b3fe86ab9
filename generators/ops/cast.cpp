#include "generators/ops/cast.hpp"

#include <cmath>

#include "generators/control.hpp"

namespace halcast::gen {
namespace {

using enum DType;

// Drops `dropped` low bits, to nearest with ties to even.
Value shift_right_rounding(Value bits, int dropped) {
  return (bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped;
}

constexpr int kFloat16Shift = 23 - 10;
constexpr uint32_t kFloat16Rebias = (127 - 15) << 23;

Value widen_float16_in_software(Value half) {
  const Value bits = convert(UInt32, half);
  const Value magnitude = as_signed(bits & 0x7fff);
  const Value rebias =
      select(magnitude >= 0x7c00, constant(Int32, 2 * kFloat16Rebias), kFloat16Rebias);
  const Value normal = bit_cast(Float32, (magnitude << kFloat16Shift) + rebias);
  const Value denormal = convert(Float32, magnitude) * 0x1p-24;
  return copysign(select(magnitude < 0x400, denormal, normal), bit_cast(Float32, bits << 16));
}

Value narrow_float16_in_software(Value x) {
  const Value magnitude = fast_min(abs(x), 0x1p16);  // That much rounds to infinity.
  const Value normal = shift_right_rounding(as_unsigned(magnitude) - kFloat16Rebias, kFloat16Shift);
  // The last place of a half is that of a float16 denormal, so the sum is rounded as one is.
  const Value denormal = as_unsigned(magnitude + 0.5) & 0x7ff;
  const Value bits = select(is_nan(x), 0x7e00, select(magnitude < 0x1p-14, denormal, normal));
  return convert(UInt16, bits | ((as_unsigned(x) >> 16) & 0x8000));
}

Value widen_float16(Value half) {
  if (target_isa() == Isa::Sse41) return widen_float16_in_software(half);
  if (target_isa() != Isa::Neon) {
    // Without the fence, LLVM rounds to an integer before it widens, and so lane by lane.
    const Value wide = convert(Float32, bit_cast(Float16, half));
    return overloaded_intrinsic("llvm.arithmetic.fence", {wide});
  }
  return in_pieces(4, {half}, [](const Values& piece) {
    return intrinsic("llvm.aarch64.neon.vcvthf2fp", Float32, 4, piece);
  });
}

// LLVM would merge a plain conversion into the arithmetic before it, which these CPUs lack.
Value narrow_float16(Value x) {
  if (target_isa() == Isa::Sse41) return narrow_float16_in_software(x);
  const int lanes = register_bytes() / 4;
  return in_pieces(lanes, {x}, [&](const Values& piece) {
    if (lanes == 4) return intrinsic("llvm.aarch64.neon.vcvtfp2hf", UInt16, lanes, piece);
    const Value to_nearest = constant(Int32, 0);
    if (lanes == 8) {
      return intrinsic("llvm.x86.vcvtps2ph.256", UInt16, lanes, {piece[0], to_nearest});
    }
    return intrinsic(
        "llvm.x86.avx512.mask.vcvtps2ph.512", UInt16, lanes,
        {piece[0], to_nearest, broadcast(constant(UInt16, 0), lanes), constant(UInt16, 0xffff)});
  });
}

Value narrow_bfloat16(Value x) {
  return convert(UInt16, select(is_nan(x), 0x7fc0, shift_right_rounding(as_unsigned(x), 16)));
}

// The next two round to odd: an inexact result gets its last bit set, so that rounding it again to
// fewer bits gives what rounding once would.
Value odd_float32(Value x) {
  const Value nearest = convert(Float32, x);
  const Value back = convert(Float64, nearest);
  const Value toward_zero = as_unsigned(nearest) - convert(UInt32, abs(back) > abs(x));
  return bit_cast(Float32, toward_zero | convert(UInt32, back != x));
}

Value odd_float64(Value integer) {
  if (integer.bits() < 64) return convert(Float64, integer);
  constexpr int kExcess = (1 << (64 - 53)) - 1;
  const Value odd = (integer | ((integer & kExcess) + kExcess)) & ~kExcess;
  return convert(Float64, select((as_unsigned(abs(integer)) >> 53) == 0, integer, odd));
}

Value to_half(Value x, DType half) {
  if (x.dtype() == Float64) return odd_float32(x);
  // An integer that float32 cannot hold is infinite in float16.
  const bool inexact = is_integer(x.dtype()) && x.bits() > 16 && half == BFloat16;
  return inexact ? odd_float32(odd_float64(x)) : convert(Float32, x);
}

Value saturate(Value x, DType to) {
  const int bits = 8 * size_of(to);
  const long double beyond = std::ldexp(1.0L, is_signed(to) ? bits - 1 : bits);
  // An unsigned result's bound turns NaN into 0 by itself.
  const Value number = is_signed(to) ? fast_max(select(is_nan(x), 0, x), -beyond) : fast_max(x, 0);
  if (bits >= x.bits()) return select(x >= beyond, beyond - 1, convert(to, number));
  const Value clamped = fast_min(number, beyond - 1);
  return convert(to, bits < 32 ? convert(Int32, clamped) : clamped);
}

// Most numbers fit 32 bits, where they need no clamp and every x86 converts whole vectors.
Value to_integer(Value x, DType to) {
  if (to != Int64 || x.lanes() == 1 || target_isa() == Isa::Neon) return saturate(x, to);
  return patch_rare_lanes(!(abs(x) < 0x1p31), convert(to, convert(Int32, x)),
                          [&] { return saturate(x, to); });
}

// The same the other way, where int64 would be converted a lane at a time.
Value to_float(Value x, DType to) {
  const bool by_lane = target_isa() == Isa::Sse41 || target_isa() == Isa::Avx2;
  if (x.dtype() != Int64 || x.lanes() == 1 || !by_lane) return convert(to, x);
  const Value is_large = (as_unsigned(x + 0x80000000) >> 32) != 0;
  return patch_rare_lanes(is_large, convert(to, convert(Int32, x)), [&] { return convert(to, x); });
}

}  // namespace

Value to_stored(Value value, DType dtype) {
  return bit_cast(stored_as(dtype), value.dtype() == Bool ? convert(UInt8, value) : value);
}

Value to_working(Value value, DType dtype) {
  if (dtype == Bool) return convert(Bool, value);
  value = to_stored(value, dtype);
  if (dtype == Float16) return widen_float16(value);
  return dtype == BFloat16 ? bit_cast(Float32, convert(UInt32, value) << 16) : value;
}

Value from_working(Value value, DType dtype) {
  if (dtype == Float16) return narrow_float16(value);
  return dtype == BFloat16 ? narrow_bfloat16(value) : value;
}

Value cast(Value value, DType to) {
  if (value.dtype() == Bool && to != Bool) return select(value, constant(widened(to), 1), 0);
  if (is_half(to)) return to_half(value, to);
  if (is_float(value.dtype()) && is_integer(to)) return to_integer(value, to);
  return is_float(to) ? to_float(value, to) : convert(to, value);
}

}  // namespace halcast::gen
