// Reductions, as one term for each run of adjacent axes.
#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/kernel.hpp"
#include "runtime/program.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/strided.hpp"

namespace halcast {
namespace {

Array identity_of(Builder& builder, Op op, DType dtype) {
  if (op == Op::Add || op == Op::Mul) return builder.integer(op == Op::Mul ? 1 : 0, dtype);
  if (dtype == DType::Bool) return builder.integer(op == Op::Min ? 1 : 0, dtype);
  if (is_integer(dtype)) return op == Op::Min ? builder.highest(dtype) : builder.lowest(dtype);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return builder.real(op == Op::Min ? kInfinity : -kInfinity, dtype);
}

// [outer, length, inner] to [outer, 1, inner].
Array reduce_middle(Op op, const Array& x) {
  const Size outer = x.shape[0];
  const Size length = x.shape[1];
  const Size inner = x.shape[2];
  if (length == 1) return x;
  if (length <= (inner == 1 ? x.builder->machine().l2_elements() : kReduceBlock)) {
    return x.builder->add({.kind = TermKind::Reduce,
                           .dtype = x.dtype,
                           .size = outer * inner,
                           .args = {x.term},
                           .op = op,
                           .op_dtype = x.dtype,
                           .outer = outer,
                           .length = length,
                           .inner = inner},
                          {outer, 1, inner});
  }
  // Too long for a tile. The blocks of the fixed order become rows, which threads can share.
  const Size blocks = length / kReduceBlock;
  const Size rest = length % kReduceBlock;
  const Array rows = reshape(slice(x, 1, 0, length - rest), {outer * blocks, kReduceBlock, inner});
  Array partial = reshape(reduce_middle(op, rows), {outer, blocks, inner});
  if (rest != 0) {
    partial = concat(std::array{partial, reduce_middle(op, slice(x, 1, length - rest, rest))}, 1);
  }
  return reduce_middle(op, partial);
}

}  // namespace

Array reduce(Op op, const Array& x, Ints axes, bool keep_dims) {
  if (!has_trait(op, kReduces)) fail(ErrorKind::Invalid, info_of(op).name, " has no reduction");
  check_operand(op, x.dtype, 0, x.dtype);
  if (is_half(x.dtype)) {
    return held_as(reduce(op, cast(x, DType::Float32), axes, keep_dims), x.dtype);
  }
  x.builder->may_need(TermKind::Reduce, op, x.dtype);
  std::array<bool, kMaxRank> reduced{};
  const Dims normal = normalize_axes(axes, x.rank());
  for (const int64_t axis : normal) reduced.at(axis) = true;
  Sizes shape = reduced_shape(x.shape, normal, keep_dims);
  if (x.size() == 0) return expand(identity_of(*x.builder, op, x.dtype), shape);
  if (x.size() == element_count(shape)) return reshape(x, std::move(shape));

  Array result = x;
  // Blocks would cut across the rows of a broadcast, which then had to be stored.
  const bool by_axis = !is_ordered(op, x.dtype) && x.builder->term(x.term).source < x.size().now();
  const int64_t longest = x.builder->machine().l2_elements();
  Size inner = 1;
  for (size_t end = x.rank(); end > 0;) {
    Size length = 1;
    for (; end > 0 && (reduced[end - 1] || x.shape[end - 1] == 1); --end) {
      if (by_axis && roughly_above(length * x.shape[end - 1], longest) && length >= kReduceLanes)
        break;
      length *= x.shape[end - 1];
    }
    result = reduce_middle(op, reshape(result, {result.size() / length / inner, length, inner}));
    for (; end > 0 && !reduced[end - 1]; --end) inner *= x.shape[end - 1];
  }
  return reshape(result, std::move(shape));
}

}  // namespace halcast
