// The operations on which Halide differs from IEEE 754 or from C++. Kernels are generated with the
// strict_float feature, so Halide's own + - * /, comparisons, select, abs, sqrt and roundings are
// exact on floats. Its own min, max, unary minus, % and math functions are not.
#pragma once

#include <Halide.h>

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#include "generators/markers.hpp"
#include "generators/target.hpp"
#include "halcast/dtype.hpp"

namespace halcast::gen {

// Such as "float32".
std::string type_name(Type type);

// A number of any type, with the sign of a zero kept. Throws Error if an integer cannot hold it.
Expr constant(Type type, long double number);
inline Expr like(const Expr& a, long double number) { return constant(a.type(), number); }

template <typename T>
concept Number = std::is_arithmetic_v<T>;

// An Expr, or a C++ number that takes the type of the Expr beside it.
class Argument {
 public:
  Argument(Expr expr) : expr_(std::move(expr)) {}    // NOLINT(google-explicit-constructor)
  Argument(Number auto number) : number_(number) {}  // NOLINT(google-explicit-constructor)

  Expr beside(const Argument& other) const {
    return expr_.defined() ? expr_ : like(other.expr_, number_);
  }

 private:
  Expr expr_;
  long double number_ = 0;  // Holds any double or 64-bit integer.
};

// Halide's operators take an int or a float beside an Expr, but no double or 64-bit integer.
#define HALCAST_WITH_NUMBER(op)                                                     \
  inline Expr operator op(const Expr& a, Number auto b) { return a op like(a, b); } \
  inline Expr operator op(Number auto a, const Expr& b) { return like(b, a) op b; }
HALCAST_WITH_NUMBER(+)
HALCAST_WITH_NUMBER(-)
HALCAST_WITH_NUMBER(*)
HALCAST_WITH_NUMBER(/)
HALCAST_WITH_NUMBER(<)
HALCAST_WITH_NUMBER(<=)
HALCAST_WITH_NUMBER(>)
HALCAST_WITH_NUMBER(>=)
HALCAST_WITH_NUMBER(==)
HALCAST_WITH_NUMBER(!=)
HALCAST_WITH_NUMBER(&)
#undef HALCAST_WITH_NUMBER

// Halide's is 0 - a, which leaves +0 as it is. This makes a use of it ambiguous: call `negate`.
Expr operator-(const Expr& a) = delete;

inline Expr bit_cast(Type type, const Expr& a) {
  return a.type() == type ? a : Halide::reinterpret(type, a);
}
inline Expr as_unsigned(const Expr& a) { return bit_cast(Halide::UInt(a.type().bits()), a); }
inline Expr as_signed(const Expr& a) { return bit_cast(Halide::Int(a.type().bits()), a); }
inline int bits_in(const Expr& a) { return a.type().bits(); }

// Integers wrap. In Halide's operators, overflow of int32 and int64 is undefined.
Expr add(const Expr& a, const Expr& b);
Expr subtract(const Expr& a, const Expr& b);
Expr multiply(const Expr& a, const Expr& b);
Expr negate(const Expr& a);
// Of an integer, as an unsigned one. Halide's abs of the lowest int32 or int64 is undefined.
inline Expr magnitude_of(const Expr& a) { return as_unsigned(select(a < 0, negate(a), a)); }

// On the bits of floats.
inline Expr and_bits(const Expr& a, const Expr& b) {
  return bit_cast(a.type(), as_unsigned(a) & as_unsigned(b));
}
inline Expr or_bits(const Expr& a, const Expr& b) {
  return bit_cast(a.type(), as_unsigned(a) | as_unsigned(b));
}
inline Expr xor_bits(const Expr& a, const Expr& b) {
  return bit_cast(a.type(), as_unsigned(a) ^ as_unsigned(b));
}
inline Expr sign_bit(const Expr& a) { return and_bits(a, like(a, -0.0)); }
// `a`, negated where the sign bit of `b` is set.
inline Expr flip_sign(const Expr& a, const Expr& b) { return xor_bits(a, sign_bit(b)); }
Expr copysign(const Argument& magnitude, const Expr& sign);

// One instruction on x86, and `b` if either is NaN or both are zeros.
Expr fast_min(const Argument& a, const Argument& b);
Expr fast_max(const Argument& a, const Argument& b);

// a * b + c, rounded once if has_fma() and twice if not.
Expr mul_add(const Expr& a, const Argument& b, const Argument& c);

}  // namespace halcast::gen
