#include "tests/kernels/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>

#include "runtime/kernel.hpp"

namespace halcast::test {
namespace {

using Real = long double;
using Integer = __int128;

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNaN = std::numeric_limits<Real>::quiet_NaN();

int width_of(DType dtype) { return 8 * size_of(dtype); }
Bits wrap(DType dtype, Integer number) {
  return static_cast<Bits>(number) & (~Bits{0} >> (64 - width_of(dtype)));
}
Bits sign_bit(DType dtype) { return Bits{1} << (width_of(dtype) - 1); }

Integer integer_of(DType dtype, Bits bits) {
  if (dtype == DType::Bool) return bits != 0 ? 1 : 0;
  return is_signed(dtype) ? Integer{bits ^ sign_bit(dtype)} - sign_bit(dtype) : bits;
}

struct Format {
  explicit Format(DType dtype)
      : fraction(dtype == DType::Float64   ? 52
                 : dtype == DType::Float32 ? 23
                 : dtype == DType::Float16 ? 10
                                           : 7),
        bias((1 << (width_of(dtype) - fraction - 2)) - 1),
        infinity(Bits(2 * bias + 1) << fraction) {}

  int exponent_of(Real number) const { return std::max(std::ilogb(number), 1 - bias); }

  int fraction;
  int bias;
  Bits infinity;
};

std::optional<Integer> integer_power(Integer base, Integer exponent) {
  if (exponent < 0 && base == 0) return std::nullopt;
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  if (exponent == 0) return 1;
  const auto half = static_cast<Bits>(*integer_power(base, exponent / 2));
  return half * half * (exponent % 2 == 0 ? 1 : static_cast<Bits>(base));
}

std::optional<Integer> on_integers(Op op, DType dtype, Integer a, Integer b, Integer c) {
  const bool divides = op == Op::Div || op == Op::FloorDiv || op == Op::Mod || op == Op::FMod;
  if (divides && b == 0) return std::nullopt;
  const bool shifts_out = b < 0 || b >= width_of(dtype);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return static_cast<Bits>(a) * static_cast<Bits>(b);
    case Op::Div: return a / b;
    case Op::FloorDiv: return (a - (a % b + b) % b) / b;
    case Op::Mod: return (a % b + b) % b;
    case Op::FMod: return a % b;
    case Op::Pow: return integer_power(a, b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return dtype == DType::Bool ? 1 - a : ~a;
    case Op::ShiftLeft: return shifts_out ? 0 : a << b;
    case Op::ShiftRight: return a >> (shifts_out ? 64 : b);
    case Op::Neg: return -a;
    case Op::Abs: return a < 0 ? -a : a;
    case Op::Sign: return std::clamp<Integer>(a, -1, 1);
    case Op::Index:
      if (a < -b || a >= b) return std::nullopt;
      return (a < 0 ? a + b : a) * c;
    default: throw std::logic_error("the oracle lacks an op");
  }
}

// Python's divmod.
template <typename T>
std::pair<T, T> divmod(T a, T b) {
  T rest = std::fmod(a, b);
  if (b == 0) return {a / b, rest};
  T quotient = (a - rest) / b;
  if (rest == 0) {
    rest = std::copysign(T{0}, b);
  } else if ((rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(T{0}, a / b), rest};
  const T below = std::floor(quotient);
  return {quotient - below > T{0.5} ? below + 1 : below, rest};
}

template <typename T>
T on_floats(Op op, T a, T b) {
  const bool a_is_lower = a < b || (a == b && std::signbit(a));
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::FloorDiv: return divmod(a, b).first;
    case Op::Mod: return divmod(a, b).second;
    case Op::FMod: return std::fmod(a, b);
    case Op::Min: return std::isunordered(a, b) ? a + b : a_is_lower ? a : b;
    case Op::Max: return std::isunordered(a, b) ? a + b : a_is_lower ? b : a;
    case Op::Neg: return -a;
    case Op::Abs: return std::fabs(a);
    case Op::Sign: return std::isnan(a) ? a : a == 0 ? 0 : std::copysign(T{1}, a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Reciprocal: return 1 / a;
    default: throw std::logic_error("the oracle lacks an op");
  }
}

bool on_tests(Op op, Real a, Real b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessOrEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterOrEqual: return a >= b;
    case Op::IsNaN: return std::isnan(a);
    default: return std::isinf(a);
  }
}

const std::map<Op, Real (*)(Real)>& libm() {
  static const std::map<Op, Real (*)(Real)> functions = {
      {Op::Exp, expl},     {Op::Expm1, expm1l},
      {Op::Log, logl},     {Op::Log1p, log1pl},
      {Op::Log2, log2l},   {Op::Tanh, tanhl},
      {Op::Erf, erfl},     {Op::Erfc, erfcl},
      {Op::Sin, sinl},     {Op::Cos, cosl},
      {Op::Tan, tanl},     {Op::Asin, asinl},
      {Op::Acos, acosl},   {Op::Atan, atanl},
      {Op::Sinh, sinhl},   {Op::Cosh, coshl},
      {Op::Asinh, asinhl}, {Op::Acosh, acoshl},
      {Op::Atanh, atanhl}, {Op::Sigmoid, [](Real x) { return 1 / (1 + expl(-x)); }}};
  return functions;
}

Real true_value(Op op, DType dtype, const Arguments& arguments) {
  const Real a = decode(dtype, arguments[0]);
  if (op != Op::Pow) return libm().at(op)(a);
  const Real b = decode(dtype, arguments[1]);
  // On x86, glibc's powl(-inf, -2^63) is infinite, where C and its pow have 0.
  return std::isinf(a) ? std::pow(static_cast<double>(a), static_cast<double>(b)) : powl(a, b);
}

}  // namespace

Real decode(DType dtype, Bits bits) {
  if (!is_float(dtype)) return static_cast<Real>(integer_of(dtype, bits));
  const Format format(dtype);
  const Bits magnitude = bits & ~sign_bit(dtype);
  const Real sign = magnitude == bits ? 1 : -1;
  if (magnitude >= format.infinity) return magnitude == format.infinity ? sign * kInfinity : kNaN;
  const int exponent = std::max(1, static_cast<int>(magnitude >> format.fraction));
  const Bits significand = magnitude - (Bits(exponent - 1) << format.fraction);
  return sign *
         std::ldexp(static_cast<Real>(significand), exponent - format.bias - format.fraction);
}

Bits encode(DType dtype, Real number) {
  if (dtype == DType::Bool) return number != 0 ? 1 : 0;
  if (is_integer(dtype)) {
    const Real lowest = is_signed(dtype) ? -static_cast<Real>(sign_bit(dtype)) : 0;
    const Real highest = lowest + static_cast<Real>(wrap(dtype, -1));
    return std::isnan(number)
               ? 0
               : wrap(dtype, static_cast<Integer>(std::clamp(number, lowest, highest)));
  }
  const Format format(dtype);
  if (std::isnan(number)) return format.infinity | Bits{1} << (format.fraction - 1);
  const Bits sign = std::signbit(number) ? sign_bit(dtype) : 0;
  const int exponent = format.exponent_of(number);
  if (exponent > format.bias) return sign | format.infinity;
  const Real significand = std::rint(std::ldexp(std::fabs(number), format.fraction - exponent));
  return sign |
         ((Bits(exponent + format.bias - 1) << format.fraction) + static_cast<Bits>(significand));
}

std::optional<Bits> evaluate(Op op, DType dtype, DType result, const Arguments& arguments) {
  if (op == Op::Where) return arguments[0] != 0 ? arguments[1] : arguments[2];
  if (is_approximate(op, dtype)) return encode(dtype, true_value(op, dtype, arguments));
  const auto integer = [&](size_t at) {
    return integer_of(operand_dtype(op, dtype, at), arguments[at]);
  };
  const auto real = [&](size_t at) { return decode(dtype, arguments[at]); };
  if (op == Op::Cast) {
    return is_integer(dtype) && is_integer(result) ? wrap(result, integer(0))
                                                   : encode(result, real(0));
  }
  if (info_of(op).signature == Signature::Test) return on_tests(op, real(0), real(1)) ? 1 : 0;
  if (dtype == DType::Float64) return encode(dtype, on_floats<double>(op, real(0), real(1)));
  if (is_float(dtype)) return encode(dtype, on_floats<float>(op, real(0), real(1)));
  const std::optional<Integer> exact = on_integers(op, dtype, integer(0), integer(1), integer(2));
  return exact ? std::optional(wrap(result, *exact)) : std::nullopt;
}

Bits reduce(Op op, DType dtype, std::span<const Bits> row) {
  const auto combine = [&](Bits a, Bits b) { return *evaluate(op, dtype, dtype, {a, b}); };
  std::vector<Bits> lanes;
  for (size_t at = 0; at < row.size(); ++at) {
    if (at < kReduceLanes) {
      lanes.push_back(dtype == DType::Bool ? Bits{row[at] != 0} : row[at]);
    } else {
      lanes[at % kReduceLanes] = combine(lanes[at % kReduceLanes], row[at]);
    }
  }
  for (size_t half = kReduceLanes / 2; half > 0; half /= 2) {
    for (size_t at = 0; at < half && at + half < lanes.size(); ++at) {
      lanes[at] = combine(lanes[at], lanes[at + half]);
    }
  }
  return lanes[0];
}

bool is_approximate(Op op, DType dtype) {
  return is_float(dtype) && (op == Op::Pow || libm().contains(op));
}

bool within_bound(Op op, DType dtype, const Arguments& arguments, Bits actual) {
  if (op == Op::Pow && decode(dtype, arguments[1]) == 2) {
    return same(dtype, actual, *evaluate(Op::Mul, dtype, dtype, {arguments[0], arguments[0]}));
  }
  const Real truth = true_value(op, dtype, arguments);
  if (same(dtype, actual, encode(dtype, truth))) return true;
  if (truth == 0 || !std::isfinite(truth)) return false;
  const Real bound = dtype == DType::Float64 || op == Op::Erfc ? 4
                     : op == Op::Exp || op == Op::Log          ? 1
                                                               : 2.5;
  const Format format(dtype);
  return std::fabs(decode(dtype, actual) - truth) <=
         std::ldexp(bound, format.exponent_of(truth) - format.fraction);
}

bool same(DType dtype, Bits a, Bits b) {
  return a == b || (std::isnan(decode(dtype, a)) && std::isnan(decode(dtype, b)));
}

std::vector<Bits> edge_values(DType dtype) {
  std::vector<Bits> values;
  if (!is_float(dtype)) {
    const int width = width_of(dtype);
    const Integer top = sign_bit(dtype);
    for (const Integer number : std::to_array<Integer>(
             {0, 1, 2, 3, 7, width - 1, width, top - 1, top, top / 2 + 1, Integer{1} << width / 2,
              (top >> 1) + (top >> 9) + 1})) {  // The last is just past a tie in bfloat16.
      values.insert(values.end(), {wrap(dtype, number), wrap(dtype, -number)});
    }
    return values;
  }
  const Format format(dtype);
  std::vector<Bits> magnitudes = {1, Bits{1} << format.fraction, format.infinity - 1,
                                  format.infinity, encode(dtype, kNaN)};
  // Ties, the ends of the integer types, and numbers that rounding twice gets wrong.
  for (const Real number :
       {0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 128.0, 255.5, 65520.0, 0x1p31, 0x1p32, 0x1p63, 0x1p64,
        0x1p-25, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40}) {
    magnitudes.push_back(encode(dtype, number));
  }
  for (const Bits magnitude : magnitudes)
    values.insert(values.end(), {magnitude, magnitude | sign_bit(dtype)});
  return values;
}

Bits random_value(DType dtype, std::mt19937_64& random) {
  const Bits bits = wrap(dtype, random());
  if (dtype == DType::Bool) return random() % 2 * bits;
  if (is_integer(dtype)) return wrap(dtype, integer_of(dtype, bits) >> random() % width_of(dtype));
  const Real moderate =
      std::ldexp(decode(DType::Int64, random()), static_cast<int>(random() % 16) - 71);
  const bool is_nan = std::isnan(decode(dtype, bits));
  return is_nan || random() % 4 != 0 ? encode(dtype, moderate) : bits;
}

}  // namespace halcast::test
