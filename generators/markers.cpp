#include "generators/markers.hpp"

#include "generators/backend/instructions.hpp"

namespace halcast::gen {

using Halide::Float, Halide::UInt, Halide::reinterpret;

Expr convert(Type type, const Expr& a) {
  if (a.type() == type) return a;
  return type.is_bool() ? a != 0 : marker("convert", type, {a});
}

Expr llvm_intrinsic(const std::string& name, const Exprs& operands) {
  return marker("instruction.llvm." + name, operands[0].type(), operands);
}

Expr avx512_intrinsic(const std::string& name, const Exprs& operands) {
  return marker("instruction.avx512." + name, operands[0].type(), operands);
}

Expr first_if_less(const Expr& a, const Expr& b) {
  return marker("instruction.min", a.type(), {a, b});
}
Expr first_if_greater(const Expr& a, const Expr& b) {
  return marker("instruction.max", a.type(), {a, b});
}

Expr widen_float16_natively(const Expr& bits) {
  return marker("instruction.widen", Float(32), {bits});
}
Expr narrow_float16_natively(const Expr& x) { return marker("instruction.narrow", UInt(16), {x}); }

Expr branch_if_any(const Expr& mask, const Expr& general, const Expr& special) {
  return marker("branch_if_any", general.type(), {mask, general, special});
}

Expr patch_rare_lanes(const Expr& mask, const Expr& usual, const Expr& rare) {
  return marker("patch_rare_lanes.", usual.type(), {mask, usual, rare});
}

Expr patch_with_libm(const Expr& mask, const Expr& usual, const std::string& function,
                     const Exprs& arguments) {
  Exprs all = {mask, usual};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return marker("patch_rare_lanes." + function + (usual.type().bits() == 32 ? "f" : ""),
                usual.type(), all);
}

Expr power_by_squaring(const Expr& base, const Expr& exponent) {
  return marker("power_by_squaring", base.type(), {base, exponent});
}

Expr report_fault(const Expr& value, const Expr& address, const Check& check) {
  return marker("report_fault", value.type(),
                {value, check.faulty, reinterpret<uint64_t>(address), check.instruction,
                 check.first, check.second});
}

Expr displaced(const Expr& element, const Expr& offset) {
  return marker("displaced", element.type(), {element, offset});
}

Expr with_prefetch(const Expr& value, const Expr& element, const Expr& offset) {
  return marker("with_prefetch", value.type(), {element, offset, value});
}

}  // namespace halcast::gen
