// Elementwise ops and casts.
#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/strided.hpp"

namespace halcast {
namespace {

// Whether the operands have one shape, with elements, and none is a view that may repeat them.
bool all_vary_alike(std::span<const Array> operands) {
  return std::ranges::all_of(operands, [&](const Array& operand) {
    const Term& term = operand.builder->term(operand.term);
    return term.kind != TermKind::View && term.size > 0 && operand.shape == operands[0].shape;
  });
}

// Computes only along axes where some operand varies, and broadcasts the result along the rest:
// Cast(Expand(mask)) converts the mask, not its expansion.
Array elementwise(Op op, DType dtype, DType result, std::span<const Array> operands) {
  Builder& builder = *operands[0].builder;
  builder.may_need(TermKind::Map, op, dtype, result);
  Term term{.kind = TermKind::Map, .dtype = result, .size = 0, .op = op, .op_dtype = dtype};
  Sizes shape = operands[0].shape;
  if (all_vary_alike(operands)) {
    term.size = builder.term(operands[0].term).size;
    for (const Array& operand : operands) term.args.push_back(operand.term);
    return builder.add(std::move(term), std::move(shape));
  }
  for (const Array& operand : operands.subspan(1)) shape = broadcast_shape(shape, operand.shape);
  if (element_count(shape) == 0) return empty_array(builder, result, std::move(shape));

  SmallVector<Strided, kMaxArity> views;
  Sizes varying(shape.size(), 1);
  for (const Array& operand : operands) {
    const Strided& view = views.emplace_back(strided(operand, shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (view.strides[axis] != 0) varying[axis] = shape[axis];
    }
  }
  term.size = element_count(varying);
  const bool shrunk = varying != shape;
  for (size_t at = 0; at < operands.size(); ++at) {
    const bool as_it_is = !shrunk && matches(builder.term(operands[at].term).size, term.size);
    term.args.push_back(as_it_is ? operands[at].term
                                 : view_of(operands[at], views[at], varying).term);
  }
  Array array = builder.add(std::move(term), std::move(varying));
  return shrunk ? expand(array, shape) : array;
}

DType checked_dtype(Op op, std::span<const Array> operands) {
  const OpInfo& info = info_of(op);
  if (operands.size() != info.arity) {
    fail(ErrorKind::Invalid, info.name, " takes ", info.arity, " operands, not ", operands.size());
  }
  const DType dtype = operands[info.signature == Signature::Select ? 1 : 0].dtype;
  for (size_t at = 0; at < operands.size(); ++at) check_operand(op, dtype, at, operands[at].dtype);
  return dtype;
}

// Whether 1 / value is exact and normal in every float type.
bool is_small_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) < 14;
}

// A cheaper op that gives the same bits, where the second operand is a known number.
std::optional<Array> shortcut(Op op, std::span<const Array> operands) {
  const Array& x = operands[0];
  if (op == Op::Pow || (op == Op::Div && is_float(x.dtype))) {
    x.builder->may_need(TermKind::Map, Op::Mul, x.dtype);
  } else if ((op != Op::Add && op != Op::Mul) || is_float(x.dtype)) {
    return std::nullopt;
  }
  const std::optional<double> y = x.builder->uniform_value(operands[1]);
  if (!y) return std::nullopt;
  const Sizes& shape = operands[1].shape;
  if ((op == Op::Add && y == 0) || (op == Op::Mul && y == 1)) return expand(x, shape);
  if (op == Op::Pow && y == 2) return expand(map(Op::Mul, {x, x}), shape);
  if (op == Op::Div && is_small_power_of_two(*y)) {
    return expand(map(Op::Mul, {x, x.builder->real(1 / *y, x.dtype)}), shape);
  }
  return std::nullopt;
}

// The float32 term under a held array.
Array unwrapped(const Array& held) { return {held.builder, held.term, DType::Float32, held.shape}; }

// Cheap ops have kernels that read and write 16-bit floats. One of those serves where no operand is
// held, if the op never rounds or its result goes straight to an output.
Array map_halves(Op op, DType dtype, std::span<const Array> operands) {
  const DType result = result_dtype(op, dtype);
  TermId direct = -1;
  if (!has_trait(op, kCostly)) {
    operands[0].builder->may_need(TermKind::Map, op, dtype, result);
    if (std::ranges::none_of(operands, is_held)) {
      Array narrow = elementwise(op, dtype, result, operands);
      if (result != dtype || op == Op::Where || op == Op::Min || op == Op::Max) return narrow;
      direct = narrow.term;
    }
  }
  SmallVector<Array, kMaxArity> wide;
  for (const Array& operand : operands) {
    const bool repeats = !wide.empty() && operand.term == operands[0].term &&
                         operand.shape == operands[0].shape && operand.dtype == operands[0].dtype;
    wide.push_back(repeats ? Array(wide[0]) : cast(operand, widened(operand.dtype)));
  }
  Array held = held_as(map(op, wide), result);
  held.rounded_term = direct;
  return held;
}

}  // namespace

void check_operand(Op op, DType dtype, size_t operand, DType given) {
  const OpInfo& info = info_of(op);
  if (!contains(info.dtypes, dtype)) fail(ErrorKind::Type, info.name, " does not take ", dtype);
  if (given != operand_dtype(op, dtype, operand)) {
    fail(ErrorKind::Type, "operand ", operand, " of ", info.name, " is ", given, " but must be ",
         operand_dtype(op, dtype, operand), ": cast it first");
  }
}

Array map(Op op, std::span<const Array> operands) {
  const DType dtype = checked_dtype(op, operands);
  if (op == Op::Cast) return operands[0];
  if (is_half(dtype)) return map_halves(op, dtype, operands);
  if (std::optional<Array> cheaper = shortcut(op, operands)) return std::move(*cheaper);
  return elementwise(op, dtype, result_dtype(op, dtype), operands);
}

Array cast(const Array& x, DType dtype) {
  if (x.dtype == dtype) return x;
  if (is_held(x)) {
    x.builder->may_need(TermKind::Map, Op::Cast, x.dtype, dtype);
    return cast(unwrapped(x), dtype);
  }
  if (is_integer(x.dtype) && is_integer(dtype) && size_of(x.dtype) == size_of(dtype)) {
    return bit_cast(x, dtype);
  }
  if (dtype == DType::Float32 || dtype == DType::Float64) {
    // A number that float32 holds exactly stays a known number, for the shortcuts above.
    const std::optional<double> value = x.builder->uniform_value(x);
    if (value && std::abs(*value) < 0x1p53 && static_cast<float>(*value) == *value) {
      return expand(x.builder->real(*value, dtype), x.shape);
    }
  }
  return elementwise(Op::Cast, x.dtype, dtype, {&x, 1});
}

Array bit_cast(const Array& x, DType dtype) {
  if (size_of(x.dtype) != size_of(dtype)) {
    fail(ErrorKind::Type, "cannot take the bits of ", x.dtype, " as ", dtype, ": sizes differ");
  }
  return {x.builder, rounded(x).term, dtype, x.shape};
}

bool is_held(const Array& x) {
  return is_half(x.dtype) && x.builder->term(x.term).dtype == DType::Float32;
}

Array held_as(const Array& x, DType dtype) {
  if (!is_half(dtype) || x.dtype == dtype) return cast(x, dtype);
  x.builder->may_need(TermKind::Map, Op::Cast, DType::Float32, dtype);
  Array wide = cast(x, DType::Float32);
  wide.dtype = dtype;
  return wide;
}

Array rounded(const Array& x) {
  if (!is_held(x)) return x;
  if (x.rounded_term >= 0) return {x.builder, x.rounded_term, x.dtype, x.shape};
  return cast(unwrapped(x), x.dtype);
}

}  // namespace halcast
