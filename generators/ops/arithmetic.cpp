#include "generators/ops/arithmetic.hpp"

#include <limits>

#include "generators/math/math.hpp"
#include "generators/ops/cast.hpp"
#include "generators/ops/division.hpp"

namespace halcast::gen {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// x86's instruction gives its second operand where either is NaN or both are zeros. With a uniform
// one first, one more step mends that, by this value.
Expr nan_or_sign(const Expr& a) { return select(is_nan(a), a, sign_bit(a)); }

// The two orders of x86's instruction disagree only on zeros and NaN, where the union of their bits
// is NaN or has the lower sign.
Expr minimum(const Expr& a, const Expr& b, unsigned uniform) {
  if (a.type().is_bool()) return a && b;
  if (!a.type().is_float()) return min(a, b);
  if (target_isa() == Isa::Neon) return llvm_intrinsic("minimum", {a, b});
  if (uniform == 0b10) return minimum(b, a, 0b01);
  return or_bits(fast_min(a, b), uniform == 0b01 ? nan_or_sign(a) : fast_min(b, a));
}

Expr maximum(const Expr& a, const Expr& b, unsigned uniform) {
  if (a.type().is_bool()) return a || b;
  if (!a.type().is_float()) return max(a, b);
  if (target_isa() == Isa::Neon) return llvm_intrinsic("maximum", {a, b});
  if (uniform == 0b10) return maximum(b, a, 0b01);
  if (uniform == 0b01) return fast_max(a, b) + nan_or_sign(a);
  const Expr first = fast_max(a, b);
  const Expr second = fast_max(b, a);
  return flip_sign(or_bits(first, second), xor_bits(first, second));
}

Outcome integer_power(const Expr& base, const Expr& exponent) {
  const Expr power = power_by_squaring(as_unsigned(base), as_unsigned(max(exponent, 0)));
  // The only bases whose negative powers are not 0 are 1 and -1.
  const Expr inverse = select(magnitude_of(base) != 1, 0, select((exponent & 1) == 0, 1, base));
  // Not `base == 0 && exponent < 0`: LLVM spreads one truth over the lanes a lane at a time.
  const Expr unless_negative =
      base.type().is_int() ? ~exponent >> (bits_in(base) - 1) : like(base, 1);
  return {patch_rare_lanes(exponent < 0, bit_cast(base.type(), power), inverse),
          (base | unless_negative) == 0};
}

Expr shift_left(const Expr& a, const Expr& count) {
  const Expr shifted = bit_cast(a.type(), as_unsigned(a) << as_unsigned(count));
  return select(as_unsigned(count) < bits_in(a), shifted, 0);
}

Expr shift_right(const Expr& a, const Expr& count) {
  if (a.type().is_int()) return a >> min(as_unsigned(count), bits_in(a) - 1);
  return select(count < bits_in(a), a >> count, 0);
}

Expr sign(const Expr& a) {
  if (a.type().is_float()) return select(a > 0, 1, select(a < 0, -1, a + 0));
  return min(a.type().is_int() ? max(a, -1) : a, 1);
}

Outcome locate(const Expr& index, const Expr& extent, const Expr& stride) {
  const Expr wide = convert(Halide::Int(64), index);
  const Expr place = select(wide < 0, add(wide, extent), wide);
  const Expr outside = as_unsigned(place) >= as_unsigned(extent);
  return {patch_rare_lanes(outside, multiply(place, stride), like(place, 0)), outside};
}

// On values in working form. `b` and `c` repeat the last operand of an op that has fewer.
Outcome compute(Op op, DType result, const Expr& a, const Expr& b, const Expr& c,
                unsigned uniform) {
  const bool floats = a.type().is_float();
  const bool bools = a.type().is_bool();
  const bool by_uniform = (uniform & 0b10) != 0;
  switch (op) {
    case Op::Add: return {add(a, b)};
    case Op::Sub: return {subtract(a, b)};
    case Op::Mul: return {multiply(a, b)};
    case Op::Div: return {floats ? a / b : divide_integers(a, b, by_uniform).quotient, b == 0};
    case Op::FloorDiv: return {divide_flooring(a, b, by_uniform).quotient, b == 0};
    case Op::Mod: return {divide_flooring(a, b, by_uniform).remainder, b == 0};
    case Op::FMod:
      return {floats ? float_remainder(a, b) : divide_integers(a, b, by_uniform).remainder, b == 0};
    case Op::Pow: return floats ? Outcome{math::pow(a, b)} : integer_power(a, b);
    case Op::Min: return {minimum(a, b, uniform)};
    case Op::Max: return {maximum(a, b, uniform)};
    case Op::Equal: return {a == b};
    case Op::NotEqual: return {a != b};
    case Op::Less: return {bools ? !a && b : a < b};
    case Op::LessOrEqual: return {bools ? !a || b : a <= b};
    case Op::Greater: return {bools ? a && !b : a > b};
    case Op::GreaterOrEqual: return {bools ? a || !b : a >= b};
    case Op::IsNaN: return {is_nan(a)};
    case Op::IsInf: return {abs(a) == kInfinity};
    case Op::And: return {bools ? a && b : a & b};
    case Op::Or: return {bools ? a || b : a | b};
    case Op::Xor: return {a ^ b};
    case Op::Not: return {bools ? !a : ~a};
    case Op::ShiftLeft: return {shift_left(a, b)};
    case Op::ShiftRight: return {shift_right(a, b)};
    case Op::Neg: return {negate(a)};
    case Op::Abs: return {floats ? abs(a) : bit_cast(a.type(), magnitude_of(a))};
    case Op::Sign: return {sign(a)};
    case Op::Floor: return {floor(a)};
    case Op::Ceil: return {ceil(a)};
    case Op::Round: return {round(a)};
    case Op::Trunc: return {trunc(a)};
    case Op::Sqrt: return {sqrt(a)};
    case Op::Reciprocal: return {1 / a};
    case Op::Exp: return {math::exp(a)};
    case Op::Expm1: return {math::expm1(a)};
    case Op::Log: return {math::log(a)};
    case Op::Log1p: return {math::log1p(a)};
    case Op::Log2: return {math::log2(a)};
    case Op::Sigmoid: return {math::sigmoid(a)};
    case Op::Tanh: return {math::tanh(a)};
    case Op::Erf: return {math::erf(a)};
    case Op::Erfc: return {math::erfc(a)};
    case Op::Sin: return {math::sin(a)};
    case Op::Cos: return {math::cos(a)};
    case Op::Tan: return {math::tan(a)};
    case Op::Asin: return {math::asin(a)};
    case Op::Acos: return {math::acos(a)};
    case Op::Atan: return {math::atan(a)};
    case Op::Sinh: return {math::sinh(a)};
    case Op::Cosh: return {math::cosh(a)};
    case Op::Asinh: return {math::asinh(a)};
    case Op::Acosh: return {math::acosh(a)};
    case Op::Atanh: return {math::atanh(a)};
    case Op::Where: return {select(a, b, c)};
    case Op::Cast: return {cast_to(result, a)};
    case Op::Index: return locate(a, b, c);
  }
  return {};
}

}  // namespace

Outcome apply(Op op, DType dtype, DType result, Exprs operands, unsigned uniform) {
  if (op == Op::Where) dtype = result = unsigned_of_size(size_of(dtype));  // It keeps every bit.
  for (size_t at = 0; at < operands.size(); ++at) {
    operands[at] = to_working(operands[at], operand_dtype(op, dtype, at));
  }
  if (is_custom(op)) return {custom_expression(operands)};
  operands.resize(kMaxArity, Expr(operands.back()));
  const auto [value, faulty] = compute(op, result, operands[0], operands[1], operands[2], uniform);
  return {from_working(value, result), is_integer(dtype) ? faulty : Expr()};
}

}  // namespace halcast::gen
