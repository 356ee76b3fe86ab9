// The exponential function, and those that are made of it.
#include <numbers>
#include <vector>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// Anything near 2^-depth of a number is less than half of its ULP.
int depth(const Expr& x) { return fraction_bits(x) + 2; }
// The powers of two at which results have reached zero and infinity.
int lowest_power(const Expr& x) { return -exponent_bias(x) - depth(x); }
int highest_power(const Expr& x) { return exponent_bias(x) + 2; }

// The rounder for which power_of_two() is 2^(whole + shift).
double shifted_rounder(const Expr& x, int shift) { return rounder(x) + exponent_bias(x) + shift; }

// y * 2^n, for y near 1 and an integer n from lowest_power to highest_power. Masked scores end at
// lowest_power, so its zero is reached without an underflow, which is slow on some CPUs.
Expr scale(const Expr& y, const Expr& n) {
  if (has_exponent_instructions()) {
    return select(n <= lowest_power(n), 0, avx512_intrinsic("scalef", {y, n}));
  }
  // These powers outnumber the normal ones, so it takes two factors.
  const Expr down = n < 0;
  const Expr sum =
      n + select(down, like(n, shifted_rounder(n, depth(n))), like(n, shifted_rounder(n, -1)));
  return y * Rounded{n, sum}.power_of_two() * select(down, like(n, two_to(-depth(n))), 2);
}

// x = n ln 2 + r, where |r| <= ln 2 / 2.
struct Reduced {
  Rounded n;
  Sum parts;  // Of r.
  Expr r;

  // expm1(r) - parts.high.
  Expr tail() const { return mul_add(r * r, polynomial(r, kExp), parts.low); }
};

Reduced reduce(const Expr& x, double rounder) {
  const auto parts = pick(kLn2, x);
  const Rounded n = round_product(x, log2e, rounder);
  const Expr high = mul_add(n.whole, -parts[0], x);
  return {n, {high, n.whole * -parts[1]}, mul_add(n.whole, -parts[1], high)};
}

Expr exp_of_remainder(const Reduced& x) {
  // Horner's last two steps stay within 1 ULP only if they are fused.
  if (!has_fma()) return (x.parts.high + x.tail()) + 1;
  return mul_add(mul_add(polynomial(x.r, kExp), x.r, 1), x.r, 1);
}

Reduced reduce_any(const Expr& x) {
  // With exponent instructions, scale() gives zero below the range, whatever the remainder is.
  const Expr above = has_exponent_instructions() ? x : at_least(x, lowest_power(x) * ln2);
  return reduce(at_most(above, highest_power(x) * ln2), rounder(x));
}

// For functions that round to x near zero, where their scaled forms would lose a denormal's bits.
Expr unless_tiny(const Expr& x, const Expr& y) { return select(abs(x) < two_to(-depth(x)), x, y); }

std::vector<double> every_other(std::span<const double> values, size_t first) {
  std::vector<double> chosen;
  for (size_t k = first; k < values.size(); k += 2) chosen.push_back(values[k]);
  return chosen;
}

// (exp(a) + sign * exp(-a)) / 2 for a >= 0, by the addition theorem on n ln 2 and r.
Expr hyperbolic(const Expr& a, double sign) {
  const Reduced x = reduce(at_most(a, (highest_power(a) + 0.25) * ln2), shifted_rounder(a, -2));
  const Expr rising = x.n.power_of_two();
  const Expr falling = sign / 16 / at_most(rising, two_to(depth(a)));
  const Expr same = rising + falling;
  const Expr other = rising - falling;

  const Expr z = x.r * x.r;
  const Expr cosh_tail = z * polynomial(z, every_other(pick(kExp, a), 0));
  const Expr sinh_tail =
      mul_add(x.r * z, polynomial(z, every_other(pick(kExp, a), 1)), x.parts.low);
  const Expr tails = mul_add(other, sinh_tail, same * cosh_tail);
  return (same + mul_add(other, x.parts.high, tails)) * 2;
}

}  // namespace

Expr exp(const Expr& x) {
  const Reduced reduced = reduce_any(x);
  return scale(exp_of_remainder(reduced), reduced.n.whole);
}

Expr exp(const Sum& x) {
  Reduced reduced = reduce_any(x.high);
  reduced.parts.low = reduced.parts.low + x.low;
  reduced.r = reduced.parts.value();
  return scale(exp_of_remainder(reduced), reduced.n.whole);
}

Expr exp2(const Expr& whole, const Expr& fraction) {
  return scale(mul_add(polynomial(fraction, kExp2), fraction, 1),
               clamp(whole, lowest_power(whole), highest_power(whole)));
}

Expr expm1(const Expr& x) {
  // Halved until the last step, since 2^n can overflow where the result does not.
  const Expr clamped = clamp(x, -(depth(x) + 1) * ln2, (highest_power(x) - 0.75) * ln2);
  const Reduced reduced = reduce(clamped, shifted_rounder(x, -1));
  const Expr half = reduced.n.power_of_two();
  const Expr head = mul_add(half, reduced.parts.high, half - 0.5);
  return unless_tiny(x, mul_add(half, reduced.tail(), head) * 2);
}

// 2^n / (1 + (2^n + expm1(-r))), scaled above and below so that the least 2^n is normal.
Expr sigmoid(const Expr& x) {
  const double unit = two_to(depth(x));
  std::vector<double> slope = {-unit};  // unit * expm1(-r) / r.
  for (const double c : pick(kExp, x)) slope.push_back(c * (slope.size() % 2 ? unit : -unit));

  const Reduced reduced =
      reduce(clamp(x, lowest_power(x) * ln2, (depth(x) + 2) * ln2), shifted_rounder(x, depth(x)));
  const Expr power = reduced.n.power_of_two();
  return power / (mul_add(polynomial(reduced.r, slope), reduced.r, power) + unit);
}

Expr sinh(const Expr& x) { return unless_tiny(x, flip_sign(hyperbolic(abs(x), -1), x)); }

Expr cosh(const Expr& x) { return hyperbolic(abs(x), 1); }

// (1 - e) / (1 + e), where e = exp(-2 |x|) = 2^n + 2^n expm1(r). One part of ln 2 is enough, since
// the weight of e falls faster than n grows.
Expr tanh(const Expr& x) {
  const double lowest = -(depth(x) + 2) * ln2;
  const Expr t = at_least(abs(x) * -2, lowest);
  const Rounded n = round_product(t, log2e, shifted_rounder(x, 0));
  const Expr r = mul_add(n.whole, -ln2, t);
  const Expr p = mul_add(r * r, polynomial(r, kExp), r);
  const Expr power = n.power_of_two();
  const Expr y = mul_add(negate(power), p, 1 - power) / mul_add(power, p, power + 1);
  return flip_sign(y, x);
}

}  // namespace halcast::gen::math
