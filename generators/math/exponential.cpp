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
int depth(Value x) { return fraction_bits(x) + 2; }
// The powers of two at which results have reached zero and infinity.
int lowest_power(Value x) { return -exponent_bias(x) - depth(x); }
int highest_power(Value x) { return exponent_bias(x) + 2; }

// The rounder for which power_of_two() is 2^(whole + shift).
double shifted_rounder(Value x, int shift) { return rounder(x) + exponent_bias(x) + shift; }

// y * 2^n, for y near 1 and an integer n from lowest_power to highest_power. Masked scores end at
// lowest_power, so its zero is reached without an underflow, which is slow on some CPUs.
Value scale(Value y, Value n) {
  if (has_exponent_instructions()) {
    return select(n <= lowest_power(n), 0, exponent_instruction("scalef", {y, n}));
  }
  // These powers outnumber the normal ones, so it takes two factors.
  const Value down = n < 0;
  const Value sum = n + select(down, like(n, shifted_rounder(n, depth(n))), shifted_rounder(n, -1));
  return y * Rounded{n, sum}.power_of_two() * select(down, like(n, two_to(-depth(n))), 2);
}

// x = n ln 2 + r, where |r| <= ln 2 / 2.
struct Reduced {
  Rounded n;
  Sum parts;  // Of r.
  Value r;

  // expm1(r) - parts.high.
  Value tail() const { return mul_add(r * r, polynomial(r, kExp), parts.low); }
};

Reduced reduce(Value x, double rounder) {
  const auto parts = pick(kLn2, x);
  const Rounded n = round_product(x, log2e, rounder);
  const Value high = mul_add(n.whole, -parts[0], x);
  return {n, {high, n.whole * -parts[1]}, mul_add(n.whole, -parts[1], high)};
}

Value exp_of_remainder(const Reduced& x) {
  // Horner's last two steps stay within 1 ULP only if they are fused.
  if (!has_fma()) return (x.parts.high + x.tail()) + 1;
  return mul_add(mul_add(polynomial(x.r, kExp), x.r, 1), x.r, 1);
}

Reduced reduce_any(Value x) {
  // With exponent instructions, scale() gives zero below the range, whatever the remainder is.
  if (!has_exponent_instructions()) x = at_least(x, lowest_power(x) * ln2);
  return reduce(at_most(x, highest_power(x) * ln2), rounder(x));
}

// For functions that round to x near zero, where their scaled forms would lose a denormal's bits.
Value unless_tiny(Value x, Value y) { return select(abs(x) < two_to(-depth(x)), x, y); }

std::vector<double> every_other(std::span<const double> values, size_t first) {
  std::vector<double> chosen;
  for (size_t k = first; k < values.size(); k += 2) chosen.push_back(values[k]);
  return chosen;
}

// (exp(a) + sign * exp(-a)) / 2 for a >= 0, by the addition theorem on n ln 2 and r.
Value hyperbolic(Value a, double sign) {
  const Reduced x = reduce(at_most(a, (highest_power(a) + 0.25) * ln2), shifted_rounder(a, -2));
  const Value rising = x.n.power_of_two();
  const Value falling = sign / 16 / at_most(rising, two_to(depth(a)));
  const Value same = rising + falling;
  const Value other = rising - falling;

  const Value z = x.r * x.r;
  const Value cosh_tail = z * polynomial(z, every_other(pick(kExp, a), 0));
  const Value sinh_tail =
      mul_add(x.r * z, polynomial(z, every_other(pick(kExp, a), 1)), x.parts.low);
  const Value tails = mul_add(other, sinh_tail, same * cosh_tail);
  return (same + mul_add(other, x.parts.high, tails)) * 2;
}

}  // namespace

Value exp(Value x) {
  const Reduced reduced = reduce_any(x);
  return scale(exp_of_remainder(reduced), reduced.n.whole);
}

Value exp(const Sum& x) {
  Reduced reduced = reduce_any(x.high);
  reduced.parts.low = reduced.parts.low + x.low;
  reduced.r = reduced.parts.value();
  return scale(exp_of_remainder(reduced), reduced.n.whole);
}

Value exp2(Value whole, Value fraction) {
  return scale(mul_add(polynomial(fraction, kExp2), fraction, 1),
               clamp(whole, lowest_power(whole), highest_power(whole)));
}

Value expm1(Value x) {
  // Halved until the last step, since 2^n can overflow where the result does not.
  const Value clamped = clamp(x, -(depth(x) + 1) * ln2, (highest_power(x) - 0.75) * ln2);
  const Reduced reduced = reduce(clamped, shifted_rounder(x, -1));
  const Value half = reduced.n.power_of_two();
  const Value head = mul_add(half, reduced.parts.high, half - 0.5);
  return unless_tiny(x, mul_add(half, reduced.tail(), head) * 2);
}

// 2^n / (1 + (2^n + expm1(-r))), scaled above and below so that the least 2^n is normal.
Value sigmoid(Value x) {
  const double unit = two_to(depth(x));
  std::vector<double> slope = {-unit};  // unit * expm1(-r) / r.
  for (const double c : pick(kExp, x)) slope.push_back(c * (slope.size() % 2 ? unit : -unit));

  const Reduced reduced =
      reduce(clamp(x, lowest_power(x) * ln2, (depth(x) + 2) * ln2), shifted_rounder(x, depth(x)));
  const Value power = reduced.n.power_of_two();
  return power / (mul_add(polynomial(reduced.r, slope), reduced.r, power) + unit);
}

Value sinh(Value x) { return unless_tiny(x, hyperbolic(abs(x), -1) ^ sign_bit(x)); }

Value cosh(Value x) { return hyperbolic(abs(x), 1); }

// (1 - e) / (1 + e), where e = exp(-2 |x|) = 2^n + 2^n expm1(r). One part of ln 2 is enough, since
// the weight of e falls faster than n grows.
Value tanh(Value x) {
  const Value t = at_least(abs(x) * -2, -(depth(x) + 2) * ln2);
  const Rounded n = round_product(t, log2e, shifted_rounder(x, 0));
  const Value r = mul_add(n.whole, -ln2, t);
  const Value p = mul_add(r * r, polynomial(r, kExp), r);
  const Value power = n.power_of_two();
  const Value y = mul_add(-power, p, 1 - power) / mul_add(power, p, power + 1);
  return y ^ sign_bit(x);
}

}  // namespace halcast::gen::math
