#include "generators/ops/arithmetic.hpp"

#include <algorithm>
#include <limits>

#include "generators/control.hpp"
#include "generators/math/math.hpp"
#include "generators/ops/cast.hpp"
#include "generators/ops/division.hpp"

namespace halcast::gen {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// x86's instruction gives its second operand where either is NaN or both are zeros. With a scalar
// first, one more step mends that, by a value that is worked out outside the loop.
Value minimum_with_scalar(Value scalar, Value a) {
  return fast_min(scalar, a) | select(is_nan(scalar), scalar, scalar & -0.0);
}

Value maximum_with_scalar(Value scalar, Value a) {
  return fast_max(scalar, a) + select(is_nan(scalar), scalar, scalar & -0.0);
}

// The two orders of x86's instruction disagree only on zeros and NaN, where the union of their bits
// is NaN or has the lower sign.
Value minimum(Value a, Value b) {
  if (a.dtype() == DType::Bool) return a && b;
  if (!is_float(a.dtype())) return fast_min(a, b);
  if (target_isa() == Isa::Neon) return overloaded_intrinsic("llvm.minimum", {a, b});
  if (a.lanes() < b.lanes()) return minimum_with_scalar(a, b);
  if (b.lanes() < a.lanes()) return minimum_with_scalar(b, a);
  return fast_min(a, b) | fast_min(b, a);
}

Value maximum(Value a, Value b) {
  if (a.dtype() == DType::Bool) return a || b;
  if (!is_float(a.dtype())) return fast_max(a, b);
  if (target_isa() == Isa::Neon) return overloaded_intrinsic("llvm.maximum", {a, b});
  if (a.lanes() < b.lanes()) return maximum_with_scalar(a, b);
  if (b.lanes() < a.lanes()) return maximum_with_scalar(b, a);
  const Value first = fast_max(a, b);
  const Value second = fast_max(b, a);
  return (first | second) ^ ((first ^ second) & -0.0);
}

// By squaring, for as many bits as the longest exponent has.
Value integer_power(Value base, Value exponent) {
  const int lanes = std::max(base.lanes(), exponent.lanes());
  // The only bases whose negative powers are not 0 repeat with a period of 2.
  const Value count = as_unsigned(select(exponent < 0, exponent & 1, exponent));
  const Local power(broadcast(constant(base.dtype(), 1), lanes));
  const Local square(base);
  repeat(bit_width(union_of_lanes(count)), [&](Value bit) {
    const Value is_set = (count & (1 << convert(count.dtype(), bit))) != 0;
    const Value factor = square.get();
    const Value product = power.get();
    power.set(select(is_set, product * factor, product));
    square.set(factor * factor);
  });
  return select(exponent < 0 && abs(base) != 1, 0, power.get());
}

Value power(Value a, Value b) {
  if (is_integer(a.dtype())) return integer_power(a, b);
  if (b.lanes() > 1) return math::pow(a, b);
  return branch(b == 2, [&] { return a * a; }, [&] { return math::pow(a, b); });
}

Value shift_right(Value a, Value count) {
  if (is_signed(a.dtype())) return a >> as_signed(fast_min(as_unsigned(count), a.bits() - 1));
  return select(count < a.bits(), a >> count, 0);
}

// Between wide vectors, LLVM packs and unpacks masks at a cost that rivals the division's.
Value divide(Division (*rule)(Value, Value), Value Division::* part, Value a, Value b) {
  const int total = std::max(a.lanes(), b.lanes());
  if (is_float(a.dtype()) || total == 1) return rule(a, b).*part;
  return in_pieces(
      std::min(total, register_bytes() / size_of(a.dtype())), {a, b},
      [&](const Values& piece) { return rule(piece[0], b.lanes() == 1 ? b : piece[1]).*part; });
}

Value sign(Value a) {
  if (is_float(a.dtype())) return select(a > 0, 1, select(a < 0, -1, a + 0));
  return fast_min(is_signed(a.dtype()) ? fast_max(a, -1) : a, 1);
}

Outcome locate(Value index, Value extent, Value stride) {
  const Value wide = convert(DType::Int64, index);
  const Value place = select(wide < 0, wide + extent, wide);
  const Value outside = as_unsigned(place) >= as_unsigned(extent);
  return {patch_rare_lanes(outside, place * stride, [] { return 0; }), outside};
}

// On values in working form. `b` and `c` repeat the last operand of an op that has fewer.
Outcome compute(Op op, DType result, Value a, Value b, Value c) {
  const bool floats = is_float(a.dtype());
  switch (op) {
    case Op::Add: return {a + b};
    case Op::Sub: return {a - b};
    case Op::Mul: return {a * b};
    case Op::Div:
      return {floats ? a / b : divide(divide_integers, &Division::quotient, a, b), b == 0};
    case Op::FloorDiv: return {divide(divide_flooring, &Division::quotient, a, b), b == 0};
    case Op::Mod: return {divide(divide_flooring, &Division::remainder, a, b), b == 0};
    case Op::FMod:
      return {floats ? float_remainder(a, b) : divide(divide_integers, &Division::remainder, a, b),
              b == 0};
    case Op::Pow: return {power(a, b), a == 0 && b < 0};
    case Op::Min: return {minimum(a, b)};
    case Op::Max: return {maximum(a, b)};
    case Op::Equal: return {a == b};
    case Op::NotEqual: return {a != b};
    case Op::Less: return {a < b};
    case Op::LessOrEqual: return {a <= b};
    case Op::Greater: return {a > b};
    case Op::GreaterOrEqual: return {a >= b};
    case Op::IsNaN: return {is_nan(a)};
    case Op::IsInf: return {abs(a) == kInfinity};
    case Op::And: return {a & b};
    case Op::Or: return {a | b};
    case Op::Xor: return {a ^ b};
    case Op::Not: return {~a};
    case Op::ShiftLeft: return {select(as_unsigned(b) < a.bits(), a << b, 0)};
    case Op::ShiftRight: return {shift_right(a, b)};
    case Op::Neg: return {-a};
    case Op::Abs: return {abs(a)};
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
    case Op::Cast: return {cast(a, result)};
    case Op::Index: return locate(a, b, c);
  }
  return {};
}

}  // namespace

Outcome apply(Op op, DType dtype, DType result, Values operands) {
  if (op == Op::Where) dtype = result = stored_as(dtype);  // It keeps every bit.
  for (size_t at = 0; at < operands.size(); ++at) {
    operands[at] = to_working(operands[at], operand_dtype(op, dtype, at));
  }
  operands.resize(kMaxArity, Value(operands.back()));
  const auto [value, faulty] = compute(op, result, operands[0], operands[1], operands[2]);
  return {from_working(value, result), is_integer(dtype) ? faulty : std::nullopt};
}

Value identity_of(Op op, DType dtype) {
  if (op == Op::Add) return constant(dtype, -0.0);
  if (op == Op::Mul) return constant(dtype, 1);
  if (is_float(dtype)) return constant(dtype, op == Op::Min ? kInfinity : -kInfinity);
  const uint64_t lowest = is_signed(dtype) ? uint64_t{1} << (8 * size_of(dtype) - 1) : 0;
  return constant_bits(dtype, op == Op::Min ? ~lowest : lowest);
}

}  // namespace halcast::gen
