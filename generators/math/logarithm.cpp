// The logarithm, and the functions that are made of it.
#include <numbers>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// y where x is positive and finite, else log(x).
Expr with_edges(const Expr& x, const Expr& y) {
  return select(x < 0, like(x, kNaN),
                select(x == 0, like(x, -kInfinity), select(x < kInfinity, y, x)));
}

// log(m) = 2 atanh(s) = f - s * excess, where f = m - 1 is exact and s = f / (m + 1). The errors
// of s touch only the smaller term.
struct Series {
  Expr f;
  Expr s;
  Expr excess;

  explicit Series(const Expr& m)
      : f(m - 1), s(f / (m + 1)), excess(mul_add(negate(s * s), polynomial(s * s, kLog), f)) {}
};

// log(x) + extra, where `extra` is tiny.
Expr log_plus(const Factored& x, const Argument& extra) {
  const auto parts = pick(kLn2, x.m);
  const Series series(x.m);
  const Expr tail = mul_add(negate(series.s), series.excess, mul_add(x.exponent, parts[1], extra));
  return mul_add(x.exponent, parts[0], series.f + tail);
}

// log(2^shift * (1 + x.high + x.low)).
Expr log1p(const Sum& x, const Expr& shift) {
  const Expr u = x.high + 1;
  const Expr lost = (x.high - (u - 1)) + x.low;
  const auto [exponent, m] = factor_normal(u);
  // The limit keeps the quotient, which is negligible by then, from being denormal.
  return with_edges(u, log_plus({exponent + shift, m}, lost / at_most(u, 0x1p60)));
}

// Beyond this, x + sqrt(x^2 +- 1) rounds to 2 x. Below it, x^2 is finite.
constexpr double kHuge = 0x1p28;

// log1p(y) where x is below kHuge, else log(2 x).
Expr log1p_unless_huge(const Expr& x, const Sum& y) {
  const Expr huge = x > kHuge;
  return log1p({select(huge, x, y.high), select(huge, -1, y.low)}, select(huge, like(x, 1), 0));
}

}  // namespace

Factored factor_normal(const Expr& x) {
  if (has_exponent_instructions()) {
    const Expr m = avx512_intrinsic("getmant", {x});
    return {avx512_intrinsic("getexp", {x}) - avx512_intrinsic("getexp", {m}), m};
  }
  const int width = fraction_bits(x);
  // Without FMA, log stays within 1 ULP only on the interval that is centred on 1.
  const Expr least = as_unsigned(like(x, has_fma() ? 0.75 : std::numbers::sqrt2 / 2));
  const Expr moved = as_unsigned(x) + (as_unsigned(like(x, 1)) - least);
  // The biased exponent becomes a float as the last bits of one whose ULP is 1.
  const Expr biased = or_bits(from_bits(moved >> width), like(x, two_to(width)));
  return {biased - (two_to(width) + exponent_bias(x)),
          from_bits((moved & (two_to(width) - 1)) + least)};
}

Factored factor(const Expr& x) {
  if (has_exponent_instructions()) return factor_normal(x);
  const int width = fraction_bits(x);
  const double least = two_to(1 - exponent_bias(x));
  const Expr denormal = x < least;
  const Expr is_rare = !(x > least && x < kInfinity);
  const Factored usual = factor_normal(x);
  const Factored scaled = factor_normal(select(denormal, x * two_to(width), x));
  const Expr exponent = with_edges(x, scaled.exponent - select(denormal, like(x, width), 0));
  return {patch_rare_lanes(is_rare, usual.exponent, exponent),
          patch_rare_lanes(is_rare, usual.m, scaled.m)};
}

Expr log(const Expr& x) {
  const Factored factored = factor(x);
  if (!has_fma()) return log_plus(factored, 0);
  const Series series(factored.m);
  return mul_add(factored.exponent, ln2, mul_add(negate(series.s), series.excess, series.f));
}

Expr log2(const Expr& x) {
  const Factored factored = factor(x);
  const Series series(factored.m);
  // The first term, f, is exact, so that the rounding of log2(e) weighs less.
  const Expr tail = mul_add(series.f, log2e - 1, series.s * series.excess * -log2e);
  return factored.exponent + (series.f + tail);
}

Expr log1p(const Expr& x) { return select(x == 0, x, log1p({x, like(x, 0)}, like(x, 0))); }

Expr asinh(const Expr& x) {
  const Expr a = abs(x);
  const Expr z = at_most(a, kHuge) * at_most(a, kHuge);
  const Expr y = log1p_unless_huge(a, exact_sum(a, z / (sqrt(z + 1) + 1)));
  return flip_sign(y, x);
}

Expr acosh(const Expr& x) {
  const Expr t = at_most(x, kHuge) - 1;
  const Expr root = sqrt(mul_add(t, t, t + t));
  return select(x < 1, like(x, kNaN), log1p_unless_huge(x, exact_sum(root, t)));
}

// (1 + a) / (1 - a) = 1 + 2 a + 2 a^2 / (1 - a).
Expr atanh(const Expr& x) {
  const Expr a = abs(x);
  const Expr twice = a + a;
  const Expr y = log1p(exact_sum(twice, twice * a / (1 - a)), like(a, 0)) * 0.5;
  return flip_sign(select(a > 1, like(x, kNaN), y), x);
}

}  // namespace halcast::gen::math
