// The error function and its complement.
#include <numbers>
#include <span>

#include "generators/math/math.hpp"
#include "generators/math/primitives.hpp"

namespace halcast::gen::math {
namespace {

// One Horner chain in which each lane takes its own coefficients. `shorter` has no more terms.
Value either_polynomial(Value x, Value take_shorter, std::span<const double> shorter,
                        std::span<const double> longer) {
  size_t k = shorter.size() - 1;
  Value sum = select(take_shorter, shorter[k], polynomial(x, longer.subspan(k)));
  while (k-- > 0) {
    sum = mul_add(sum, x, select(take_shorter, like(x, shorter[k]), longer[k]));
  }
  return sum;
}

}  // namespace

// The eighth root of erfc is smooth enough for a short polynomial, which saves an exponential.
Value erf(Value x) {
  const Value a = at_most(abs(x), is_float64(x) ? 6 : 4);  // The result is 1 from here.
  const Value near = a < 1;
  const Value p =
      either_polynomial(select(near, a * a, a - 1), near, pick(kErfNear, x), pick(kErfFar, x));
  const Value square = p * p;
  const Value fourth = square * square;
  return select(near, mul_add(a, p, a), mul_add(-fourth, fourth, 1)) ^ sign_bit(x);
}

// The ratio is a small part of the divisor, which damps its rounding errors.
Value erfc(Value x) {
  const Value a = at_most(abs(x), is_float64(x) ? 27.4 : 10.3);  // The result is 0 from here.
  const Value ratio = polynomial(a, kErfc) / polynomial(a, kErfcDenominator);
  const Value slope = 1 / std::numbers::inv_sqrtpi - ratio;
  const Value y = exp(exact_product(-a, a)) / mul_add(a, slope, 1);
  return select(x < 0, 2 - y, y);
}

}  // namespace halcast::gen::math
