#include "generators/schedule/reduction.hpp"

#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"

namespace halcast::gen {
namespace {

// x86 takes four steps for an exact maximum of floats, and one for that of integers. So floats are
// reduced as ranks: integers in the same order, with every NaN at the end that wins.
DType working_dtype(Op op, DType dtype) {
  const bool has_ranks =
      target_isa() == Isa::Avx512 || (target_isa() != Isa::Neon && size_of(dtype) == 4);
  const bool ranks = is_float(dtype) && !is_ordered(op, dtype) && has_ranks;
  return ranks ? signed_of_size(size_of(dtype)) : stored_as(dtype);
}

// From sign and magnitude to two's complement, and back.
Value mirror_negatives(Value bits) {
  return bits ^ ((bits >> (bits.bits() - 1)) & identity_of(Op::Min, bits.dtype()));
}

// Adding this wraps the NaNs at the losing end round to the other.
int64_t rotation(Op op, DType dtype) {
  const int64_t nans = (int64_t{1} << (dtype == DType::Float64 ? 52 : 23)) - 1;
  return op == Op::Min ? nans : -nans;
}

}  // namespace

Reduction::Reduction(Op op, DType dtype, int lanes)
    : op_(op),
      dtype_(dtype),
      working_(working_dtype(op, dtype)),
      lanes_(lanes),
      partial_(broadcast(identity_of(op, working_), lanes)) {}

Value Reduction::combine(Value a, Value b) const {
  return apply(op_, working_, working_, {a, b}).value;
}

Value Reduction::fold(Value value, int lanes) const {
  for (int half = value.lanes() / 2; half >= lanes; half /= 2) {
    value = combine(slice(value, 0, half), slice(value, half, half));
  }
  return value;
}

void Reduction::take(Value value, const Span& span) const {
  value = to_stored(value, dtype_);
  if (is_ranked()) value = mirror_negatives(as_signed(value)) + rotation(op_, dtype_);
  value = broadcast(value, span.lanes);
  std::optional<Value> mask = span.mask();
  if (span.lanes == 1) {
    const DType number = signed_of_size(size_of(dtype_));
    mask = lane_numbers(number, lanes_) == convert(number, span.first & (lanes_ - 1));
  }
  if (mask) value = select(*mask, value, identity_of(op_, value.dtype()));
  // Folding first leaves one op a turn on the chain from turn to turn.
  if (!is_ordered(op_, dtype_)) value = fold(value, lanes_);

  Value partial = partial_.get();
  for (int first = 0; first < value.lanes(); first += lanes_) {
    partial = combine(partial, slice(value, first, lanes_));
  }
  partial_.set(partial);
}

Value Reduction::result() const {
  const Value total = fold(partial_.get(), 1);
  if (is_ranked()) return bit_cast(dtype_, mirror_negatives(total - rotation(op_, dtype_)));
  return dtype_ == DType::Bool ? convert(DType::Bool, total) : total;
}

}  // namespace halcast::gen
