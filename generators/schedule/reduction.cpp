#include "generators/schedule/reduction.hpp"

#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"

namespace halcast::gen {

Reduction::Reduction(Op op, DType dtype, int lanes)
    : op_(op),
      dtype_(dtype),
      lanes_(lanes),
      partial_(broadcast(identity_of(op, stored_as(dtype)), lanes)) {}

Value Reduction::combine(Value a, Value b) const {
  return apply(op_, stored_as(dtype_), stored_as(dtype_), {a, b}).value;
}

Value Reduction::fold(Value value, int lanes) const {
  for (int half = value.lanes() / 2; half >= lanes; half /= 2) {
    value = combine(slice(value, 0, half), slice(value, half, half));
  }
  return value;
}

void Reduction::take(Value value, const Span& span) const {
  value = broadcast(to_stored(value, dtype_), span.lanes);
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
  return dtype_ == DType::Bool ? convert(DType::Bool, total) : total;
}

}  // namespace halcast::gen
