#include "generators/exact.hpp"

#include <cmath>
#include <sstream>

#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

Expr wrapping(const Expr& a, const Expr& b, Expr (*operation)(Expr, Expr)) {
  if (!a.type().is_int()) return operation(a, b);
  return as_signed(operation(as_unsigned(a), as_unsigned(b)));
}

}  // namespace

std::string type_name(Type type) { return (std::ostringstream() << type).str(); }

Expr constant(Type type, long double number) {
  const long double least = type.is_int() ? -std::ldexp(1.0L, type.bits() - 1) : 0;
  if (!type.is_float() && (number != std::trunc(number) || number < least ||
                           number >= least + std::ldexp(1.0L, type.bits()))) {
    fail(ErrorKind::Type, "the number ", std::to_string(static_cast<double>(number)),
         " does not fit ", type_name(type));
  }
  if (type.is_int()) return Halide::cast(type, Expr(static_cast<int64_t>(number)));
  if (!type.is_float()) return Halide::cast(type, Expr(static_cast<uint64_t>(number)));
  const auto wide = static_cast<double>(number);
  const auto narrow = static_cast<float>(number);
  // Halide takes the constants +0 and -0 for one, and refuses to simplify around a NaN.
  if (std::isnan(wide) || (wide == 0 && std::signbit(wide))) {
    return bit_cast(type, type.bits() == 64 ? Expr(std::bit_cast<uint64_t>(wide))
                                            : Expr(std::bit_cast<uint32_t>(narrow)));
  }
  return type.bits() == 64 ? Expr(wide) : Expr(narrow);
}

Expr add(const Expr& a, const Expr& b) { return wrapping(a, b, Halide::operator+); }
Expr subtract(const Expr& a, const Expr& b) { return wrapping(a, b, Halide::operator-); }
Expr multiply(const Expr& a, const Expr& b) { return wrapping(a, b, Halide::operator*); }

Expr negate(const Expr& a) {
  return a.type().is_float() ? xor_bits(a, like(a, -0.0)) : subtract(like(a, 0), a);
}

Expr copysign(const Argument& magnitude, const Expr& sign) {
  return llvm_intrinsic("copysign", {magnitude.beside(sign), sign});
}

Expr fast_min(const Argument& a, const Argument& b) {
  const Expr first = a.beside(b);
  return first.type().is_float() ? first_if_less(first, b.beside(a)) : min(first, b.beside(a));
}

Expr fast_max(const Argument& a, const Argument& b) {
  const Expr first = a.beside(b);
  return first.type().is_float() ? first_if_greater(first, b.beside(a)) : max(first, b.beside(a));
}

Expr mul_add(const Expr& a, const Argument& b, const Argument& c) {
  if (!has_fma()) return a * b.beside(a) + c.beside(a);
  return llvm_intrinsic("fma", {a, b.beside(a), c.beside(a)});
}

}  // namespace halcast::gen
