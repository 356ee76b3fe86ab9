// The logarithm, and the functions that are made of it.
#include <numbers>

#include "generators/control.hpp"
#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// y where x is positive and finite, else log(x).
Value with_edges(Value x, Value y) {
  return select(x < 0, kNaN, select(x == 0, -kInfinity, select(x < kInfinity, y, x)));
}

// log(m) = 2 atanh(s) = f - s * excess, where f = m - 1 is exact and s = f / (m + 1). The errors
// of s touch only the smaller term.
struct Series {
  Value f;
  Value s;
  Value excess;

  explicit Series(Value m)
      : f(m - 1), s(f / (m + 1)), excess(mul_add(-(s * s), polynomial(s * s, kLog), f)) {}
};

// log(x) + extra, where `extra` is tiny.
Value log_plus(const Factored& x, Value extra) {
  const auto parts = pick(kLn2, x.m);
  const Series series(x.m);
  const Value tail = mul_add(-series.s, series.excess, mul_add(x.exponent, parts[1], extra));
  return mul_add(x.exponent, parts[0], series.f + tail);
}

// log(2^shift * (1 + x.high + x.low)).
Value log1p(const Sum& x, Value shift) {
  const Value u = x.high + 1;
  const Value lost = (x.high - (u - 1)) + x.low;
  const auto [exponent, m] = factor_normal(u);
  // The limit keeps the quotient, which is negligible by then, from being denormal.
  return with_edges(u, log_plus({exponent + shift, m}, lost / at_most(u, 0x1p60)));
}

// Beyond this, x + sqrt(x^2 +- 1) rounds to 2 x. Below it, x^2 is finite.
constexpr double kHuge = 0x1p28;

// log1p(y) where x is below kHuge, else log(2 x).
Value log1p_unless_huge(Value x, const Sum& y) {
  const Value huge = x > kHuge;
  return log1p({select(huge, x, y.high), select(huge, -1, y.low)}, select(huge, like(x, 1), 0));
}

}  // namespace

Factored factor_normal(Value x) {
  if (has_exponent_instructions()) {
    // The immediate asks for that interval, and for NaN from a negative x.
    const Value m = exponent_instruction("getmant", {x}, {constant(DType::Int32, 0b1111)});
    return {exponent_instruction("getexp", {x}) - exponent_instruction("getexp", {m}), m};
  }
  const int width = fraction_bits(x);
  // Without FMA, log stays within 1 ULP only on the interval that is centred on 1.
  const Value least = as_unsigned(like(x, has_fma() ? 0.75 : std::numbers::sqrt2 / 2));
  const Value moved = as_unsigned(x) + (as_unsigned(like(x, 1)) - least);
  // The biased exponent becomes a float as the last bits of one whose ULP is 1.
  const Value biased = from_bits(moved >> width) | two_to(width);
  return {biased - (two_to(width) + exponent_bias(x)),
          from_bits((moved & (two_to(width) - 1)) + least)};
}

Factored factor(Value x) {
  if (has_exponent_instructions()) return factor_normal(x);
  const int width = fraction_bits(x);
  const double least = two_to(1 - exponent_bias(x));
  const Factored usual = factor_normal(x);
  const Local exponent(usual.exponent);
  const Local m(usual.m);
  when(rarely(!all(x > least && x < kInfinity)), [&] {
    const Value denormal = x < least;
    const Factored scaled = factor_normal(select(denormal, x * two_to(width), x));
    exponent.set(with_edges(x, scaled.exponent - select(denormal, like(x, width), 0)));
    m.set(scaled.m);
  });
  return {exponent.get(), m.get()};
}

Value log(Value x) {
  const Factored factored = factor(x);
  if (!has_fma()) return log_plus(factored, 0);
  const Series series(factored.m);
  return mul_add(factored.exponent, ln2, mul_add(-series.s, series.excess, series.f));
}

Value log2(Value x) {
  const Factored factored = factor(x);
  const Series series(factored.m);
  // The first term, f, is exact, so that the rounding of log2(e) weighs less.
  const Value tail = mul_add(series.f, log2e - 1, series.s * series.excess * -log2e);
  return factored.exponent + (series.f + tail);
}

Value log1p(Value x) { return select(x == 0, x, log1p({x, 0}, 0)); }

Value asinh(Value x) {
  const Value a = abs(x);
  const Value z = at_most(a, kHuge) * at_most(a, kHuge);
  const Value y = log1p_unless_huge(a, exact_sum(a, z / (sqrt(z + 1) + 1)));
  return y ^ sign_bit(x);
}

Value acosh(Value x) {
  const Value t = at_most(x, kHuge) - 1;
  const Value root = sqrt(mul_add(t, t, t + t));
  return select(x < 1, kNaN, log1p_unless_huge(x, exact_sum(root, t)));
}

// (1 + a) / (1 - a) = 1 + 2 a + 2 a^2 / (1 - a).
Value atanh(Value x) {
  const Value a = abs(x);
  const Value twice = a + a;
  const Value y = log1p(exact_sum(twice, twice * a / (1 - a)), 0) * 0.5;
  return select(a > 1, kNaN, y) ^ sign_bit(x);
}

}  // namespace halcast::gen::math
