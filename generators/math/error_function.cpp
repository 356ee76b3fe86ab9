// The error function and its complement.
#include <numbers>
#include <span>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

// One Horner chain in which each lane takes its own coefficients. `shorter` has no more terms.
Expr either_polynomial(const Expr& x, const Expr& take_shorter, std::span<const double> shorter,
                       std::span<const double> longer) {
  size_t k = shorter.size() - 1;
  Expr sum = select(take_shorter, like(x, shorter[k]), polynomial(x, longer.subspan(k)));
  while (k-- > 0) {
    sum = mul_add(sum, x, select(take_shorter, like(x, shorter[k]), like(x, longer[k])));
  }
  return sum;
}

}  // namespace

// The eighth root of erfc is smooth enough for a short polynomial, which saves an exponential.
Expr erf(const Expr& x) {
  const Expr a = at_most(abs(x), is_float64(x) ? 6 : 4);  // The result is 1 from here.
  const Expr near = a < 1;
  const Expr p =
      either_polynomial(select(near, a * a, a - 1), near, pick(kErfNear, x), pick(kErfFar, x));
  const Expr square = p * p;
  const Expr fourth = square * square;
  return flip_sign(select(near, mul_add(a, p, a), mul_add(negate(fourth), fourth, 1)), x);
}

// The ratio is a small part of the divisor, which damps its rounding errors.
Expr erfc(const Expr& x) {
  const Expr a = at_most(abs(x), is_float64(x) ? 27.4 : 10.3);  // The result is 0 from here.
  const Expr ratio = polynomial(a, kErfc) / polynomial(a, kErfcDenominator);
  const Expr slope = 1 / std::numbers::inv_sqrtpi - ratio;
  const Expr y = exp(exact_product(negate(a), a)) / mul_add(a, slope, 1);
  return select(x < 0, 2 - y, y);
}

}  // namespace halcast::gen::math
