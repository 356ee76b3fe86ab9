// The circular functions and their inverses.
#include <numbers>
#include <string>

#include "generators/control.hpp"
#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

using std::numbers::inv_pi;
using std::numbers::pi;

// Huge angles go to libm: the parts of pi, or the polynomials' margins, do not reach them.
Value unless_huge(Value x, const std::string& name, Value y) {
  const double limit = !is_float64(x) ? 0x1p17 : has_fma() ? 0x1p40 : 0x1p20;
  return patch_with_libm(abs(x) > limit, y, name, {x});
}

// a - turns * pi, where `turns` is a multiple of a half that leaves at most pi / 2.
Value remainder(Value a, Value turns) {
  if (!has_fma() && !is_float64(a)) {
    return convert(DType::Float32,
                   remainder(convert(DType::Float64, a), convert(DType::Float64, turns)));
  }
  Value r = a;
  for (const double part : pick(has_fma() ? kPi : kShortPi, a)) r = mul_add(turns, -part, r);
  return r;
}

// The same, with what the roundings lose.
Sum long_remainder(Value a, Value turns) {
  if (!has_fma() && !is_float64(a)) {
    const Value wide = remainder(convert(DType::Float64, a), convert(DType::Float64, turns));
    const Value high = convert(DType::Float32, wide);
    return {high, convert(DType::Float32, wide - convert(DType::Float64, high))};
  }
  const auto parts = pick(has_fma() ? kPi : kShortPi, a);
  Sum r = {mul_add(turns, -parts[0], a), 0};
  for (const double part : parts.subspan(1)) {
    const Sum next = exact_sum(r.high, turns * -part);
    r = {next.high, r.low + next.low};
    if (has_fma()) r.low = r.low + exact_product(turns, like(a, -part)).low;
  }
  return exact_sum(r.high, r.low);
}

// sin(a - turns * pi). The polynomial alone can round to just beyond 1.
Value sine_of_remainder(Value a, Value turns) {
  return clamp(odd_polynomial(remainder(a, turns), kSin), -1, 1);
}

// root + root * factor is asin(a) up to a half, and acos(a) above it.
struct Arc {
  Value steep;
  Value root;
  Value factor;
};

Arc arc_of(Value a) {
  const Value steep = a > 0.5;
  const Value z = select(steep, mul_add(a, -0.5, 0.5), a * a);
  return {steep, select(steep, sqrt(mul_add(a, -2, 2)), a), z * polynomial(z, kAsin)};
}

}  // namespace

Value sin(Value x) {
  const Value a = abs(x);
  const Rounded n = round_product(a, inv_pi, rounder(x));
  const Value y = sine_of_remainder(a, n.whole);
  return unless_huge(x, "sin", y ^ (n.parity() ^ sign_bit(x)));
}

// cos(a) = (-1)^n sin(a - (n - 1/2) pi).
Value cos(Value x) {
  const Value a = abs(x);
  const Value sum = mul_add(a, inv_pi, 0.5) + rounder(x);
  const Rounded n = {sum - rounder(x), sum};
  const Value y = sine_of_remainder(a, n.whole - 0.5);
  return unless_huge(x, "cos", y ^ n.parity());
}

Value tan(Value x) {
  const Value a = abs(x);
  const Rounded n = round_product(a, 2 * inv_pi, rounder(x));
  const Sum r = long_remainder(a, n.whole * 0.5);
  const Value z = r.high * r.high;
  const Value t = r.high + mul_add(r.high * z, polynomial(z, kTan), mul_add(r.low, z, r.low));
  return unless_huge(x, "tan", select(as_signed(n.parity()) < 0, -1 / t, t) ^ sign_bit(x));
}

// On steep lanes this is acos(a) - pi / 2, in which the large terms cancel first.
Value asin(Value x) {
  const Arc arc = arc_of(abs(x));
  const Value head = select(arc.steep, arc.root - pi / 2, arc.root);
  const Value rest_of_pi = select(arc.steep, like(x, pick(kPi, x)[1] / -2), 0);
  return copysign(head + mul_add(arc.root, arc.factor, rest_of_pi), x);
}

Value acos(Value x) {
  const Arc arc = arc_of(abs(x));
  const Value root = arc.root ^ sign_bit(select(arc.steep, x, -x));
  const Value base = select(arc.steep, select(x < 0, like(x, pi), 0), pi / 2);
  return base + mul_add(root, arc.factor, root);
}

// Above 1, atan(a) = pi / 2 - atan(1 / a).
Value atan(Value x) {
  const Value a = abs(x);
  const Value steep = a > 1;
  const Value t = select(steep, 1 / a, a);
  const Value z = t * t;
  const Value y = mul_add(t * z, polynomial(z, kAtan), t);
  return select(steep, pi / 2 - y, y) ^ sign_bit(x);
}

}  // namespace halcast::gen::math
