#include "generators/ops/accumulator.hpp"

#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"
#include "runtime/program.hpp"

namespace halcast::gen {
namespace {

// x86 takes four steps for an exact maximum of floats, and one for that of integers. So floats are
// reduced as *ranks*: integers in the same order, with every NaN at the end that wins.
DType working_dtype(Op op, DType dtype) {
  if (dtype == DType::Bool) return DType::UInt8;
  if (!is_float(dtype) || is_ordered(op, dtype) || target_isa() == Isa::Neon) return dtype;
  if (dtype == DType::Float32) return DType::Int32;
  return target_isa() == Isa::Avx512 ? DType::Int64 : dtype;
}

// From sign and magnitude to two's complement, and back.
Expr mirror_negatives(const Expr& bits) {
  return bits ^ ((bits >> (bits_in(bits) - 1)) & bits.type().max());
}

}  // namespace

Accumulator::Accumulator(Op op, DType dtype)
    : ordered(is_ordered(op, dtype)), op_(op), dtype_(dtype), working_(working_dtype(op, dtype)) {}

// Adding this wraps the NaNs at the losing end round to the other.
Expr Accumulator::rotation() const {
  const int64_t nans = (int64_t{1} << (dtype_ == DType::Float64 ? 52 : 23)) - 1;
  return constant(stored_type(working_), op_ == Op::Min ? nans : -nans);
}

Expr Accumulator::identity() const {
  const Type type = stored_type(working_);
  if (op_ == Op::Add) return constant(type, -0.0);
  if (op_ == Op::Mul) return constant(type, 1);
  return op_ == Op::Min ? type.max() : type.min();  // For floats these are the infinities.
}

Expr Accumulator::from(const Expr& element) const {
  return is_ranked() ? add(mirror_negatives(as_signed(element)), rotation()) : element;
}

Expr Accumulator::join(const Expr& a, const Expr& b) const {
  return apply(op_, working_, working_, {a, b}).value;
}

Expr Accumulator::to_result(const Expr& total) const {
  if (is_ranked()) return to_stored(mirror_negatives(subtract(total, rotation())), dtype_);
  return dtype_ == DType::Bool ? to_stored(total != 0, dtype_) : total;
}

}  // namespace halcast::gen
