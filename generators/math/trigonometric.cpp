// The circular functions and their inverses.
#include <numbers>
#include <string>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

using std::numbers::inv_pi;
using std::numbers::pi;

// Huge angles go to libm: the parts of pi, or the polynomials' margins, do not reach them.
Expr unless_huge(const Expr& x, const std::string& name, const Expr& y) {
  const double limit = !is_float64(x) ? 0x1p17 : has_fma() ? 0x1p40 : 0x1p20;
  return patch_with_libm(abs(x) > limit, y, name, {x});
}

// a - turns * pi, where `turns` is a multiple of a half that leaves at most pi / 2.
Expr remainder(const Expr& a, const Expr& turns) {
  if (!has_fma() && !is_float64(a)) {
    return convert(Halide::Float(32),
                   remainder(convert(Halide::Float(64), a), convert(Halide::Float(64), turns)));
  }
  Expr r = a;
  for (const double part : pick(has_fma() ? kPi : kShortPi, a)) r = mul_add(turns, -part, r);
  return r;
}

// The same, with what the roundings lose.
Sum long_remainder(const Expr& a, const Expr& turns) {
  if (!has_fma() && !is_float64(a)) {
    const Expr wide = remainder(convert(Halide::Float(64), a), convert(Halide::Float(64), turns));
    const Expr high = convert(Halide::Float(32), wide);
    return {high, convert(Halide::Float(32), wide - convert(Halide::Float(64), high))};
  }
  const auto parts = pick(has_fma() ? kPi : kShortPi, a);
  Sum r = {mul_add(turns, -parts[0], a), like(a, 0)};
  for (const double part : parts.subspan(1)) {
    const Sum next = exact_sum(r.high, turns * -part);
    r = {next.high, r.low + next.low};
    if (has_fma()) r.low = r.low + exact_product(turns, like(a, -part)).low;
  }
  return exact_sum(r.high, r.low);
}

// sin(a - turns * pi). The polynomial alone can round to just beyond 1.
Expr sine_of_remainder(const Expr& a, const Expr& turns) {
  return clamp(odd_polynomial(remainder(a, turns), kSin), -1, 1);
}

// root + root * factor is asin(a) up to a half, and acos(a) above it.
struct Arc {
  Expr steep;
  Expr root;
  Expr factor;
};

Arc arc_of(const Expr& a) {
  const Expr steep = a > 0.5;
  const Expr z = select(steep, mul_add(a, -0.5, 0.5), a * a);
  return {steep, select(steep, sqrt(mul_add(a, -2, 2)), a), z * polynomial(z, kAsin)};
}

}  // namespace

Expr sin(const Expr& x) {
  const Expr a = abs(x);
  const Rounded n = round_product(a, inv_pi, rounder(x));
  const Expr y = sine_of_remainder(a, n.whole);
  return unless_huge(x, "sin", xor_bits(y, flip_sign(n.parity(), x)));
}

// cos(a) = (-1)^n sin(a - (n - 1/2) pi).
Expr cos(const Expr& x) {
  const Expr a = abs(x);
  const Expr sum = mul_add(a, inv_pi, 0.5) + rounder(x);
  const Rounded n = {sum - rounder(x), sum};
  const Expr y = sine_of_remainder(a, n.whole - 0.5);
  return unless_huge(x, "cos", xor_bits(y, n.parity()));
}

Expr tan(const Expr& x) {
  const Expr a = abs(x);
  const Rounded n = round_product(a, 2 * inv_pi, rounder(x));
  const Sum r = long_remainder(a, n.whole * 0.5);
  const Expr z = r.high * r.high;
  const Expr t = r.high + mul_add(r.high * z, polynomial(z, kTan), mul_add(r.low, z, r.low));
  return unless_huge(x, "tan", flip_sign(select(as_signed(n.parity()) < 0, -1 / t, t), x));
}

// On steep lanes this is acos(a) - pi / 2, in which the large terms cancel first.
Expr asin(const Expr& x) {
  const Arc arc = arc_of(abs(x));
  const Expr head = select(arc.steep, arc.root - pi / 2, arc.root);
  const Expr rest_of_pi = select(arc.steep, like(x, pick(kPi, x)[1] / -2), 0);
  return copysign(head + mul_add(arc.root, arc.factor, rest_of_pi), x);
}

Expr acos(const Expr& x) {
  const Arc arc = arc_of(abs(x));
  const Expr root = flip_sign(arc.root, select(arc.steep, x, negate(x)));
  const Expr base = select(arc.steep, select(x < 0, like(x, pi), 0), like(x, pi / 2));
  return base + mul_add(root, arc.factor, root);
}

// Above 1, atan(a) = pi / 2 - atan(1 / a).
Expr atan(const Expr& x) {
  const Expr a = abs(x);
  const Expr steep = a > 1;
  const Expr t = select(steep, 1 / a, a);
  const Expr z = t * t;
  const Expr y = mul_add(t * z, polynomial(z, kAtan), t);
  return flip_sign(select(steep, pi / 2 - y, y), x);
}

}  // namespace halcast::gen::math
