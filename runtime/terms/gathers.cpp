// The three gathers, as one term: an affine walk over the data plus a checked offset.
#include <algorithm>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/strided.hpp"

namespace halcast {
namespace {

void check_indices(const Array& data, const Array& indices) {
  if (!contains(kIndices, indices.dtype)) {
    fail(ErrorKind::Type, "indices are ", indices.dtype, " but must be int32 or int64");
  }
  data.builder->may_need(TermKind::Map, Op::Index, indices.dtype);
  data.builder->may_need(TermKind::Gather, Op::Add, data.dtype);
}

// For a result that is not empty.
Strided table_of(const Array& data) {
  if (data.size() == 0) {
    fail(ErrorKind::Value, "every index is out of range for data of shape ", data.shape);
  }
  return strided(data);
}

Array offsets_along(const Array& data, const Strided& table, size_t axis, const Array& indices) {
  Builder& builder = *data.builder;
  return map(Op::Index,
             {indices, builder.integer(data.shape[axis]), builder.integer(table.strides[axis])});
}

// `offsets` is followed by `trailing` axes of the result; `strides` walk the table on every axis.
Array gathered(const Array& data, const Strided& table, const Array& offsets, size_t trailing,
               SizeList strides, Sizes shape) {
  Sizes aligned = offsets.shape;
  aligned.resize(aligned.size() + trailing, 1);
  Term term{.kind = TermKind::Gather,
            .size = element_count(shape),
            .args = {table.source, expand(reshape(offsets, std::move(aligned)), shape).term},
            .layout = simplified(shape, strides, table.offset)};
  return add_picked(data, std::move(term), std::move(shape));
}

// Picks from the operands of a cheap Map, and maps only what was picked: 16 rows of a float16 table
// that is cast to float32 cost 16 rows of casts. None if the table is better computed whole.
template <typename Pick>
std::optional<Array> pick_first(const Array& data, const Sizes& shape, const Pick& pick) {
  Builder& builder = *data.builder;
  if (!is_cheap_map(builder.term(data.term))) return std::nullopt;
  const Size count = element_count(shape);
  const bool is_few = roughly_above(data.size(), 2 * count);
  if (!is_few && !builder.is_general()) return std::nullopt;
  Term map = builder.term(data.term);
  map.size = count;
  for (TermId& arg : map.args) {
    const Array operand{&builder, arg, builder.term(arg).dtype, data.shape};
    const Strided view = strided(operand);
    const bool is_uniform = std::ranges::count(view.strides, 0) == std::ssize(view.strides);
    arg = is_uniform
              ? view_of(operand, {view.source, Sizes(shape.size(), 0), view.offset}, shape).term
              : pick(operand).term;
  }
  Array result = builder.add(std::move(map), shape);
  result.dtype = data.dtype;
  // A general builder must note the kernels for any extents, so its caller gathers from the whole
  // table as well.
  return builder.is_general() ? std::nullopt : std::optional(std::move(result));
}

}  // namespace

Array gather(const Array& data, const Array& indices, int64_t axis) {
  check_indices(data, indices);
  const size_t at = normalize_axis(axis, data.rank());
  Sizes shape = gathered_shape(data.shape, indices.shape, at);
  if (element_count(shape) == 0) return empty_array(*data.builder, data.dtype, std::move(shape));

  const Size extent = data.shape[at];
  const std::optional<double> known = data.builder->uniform_value(indices);
  if (known && indices.size() == 1 && std::abs(*known) < 0x1p53) {
    const auto index = static_cast<int64_t>(*known);
    if (index >= -extent && index < extent) {
      return reshape(slice(data, axis, index < 0 ? index + extent : index, 1), std::move(shape));
    }
  }
  const auto pick = [&](const Array& operand) { return gather(operand, indices, axis); };
  if (std::optional<Array> picked = pick_first(data, shape, pick)) return *std::move(picked);
  const Strided table = table_of(data);
  return gathered(data, table, offsets_along(data, table, at, indices), data.rank() - at - 1,
                  spliced(table.strides, at, at + 1, Sizes(indices.rank(), 0)), std::move(shape));
}

Array gather_elements(const Array& data, const Array& indices, int64_t axis) {
  check_indices(data, indices);
  const size_t at = normalize_axis(axis, data.rank());
  bool fits = indices.rank() == data.rank();
  for (size_t other = 0; fits && other < data.rank(); ++other) {
    fits = other == at || indices.shape[other] <= data.shape[other];
  }
  if (!fits) {
    fail(ErrorKind::Shape, "indices of shape ", indices.shape, " do not fit data of shape ",
         data.shape, ": they need its rank, and may be longer only on axis ", at);
  }
  if (indices.size() == 0) return empty_array(*data.builder, data.dtype, indices.shape);
  const auto pick = [&](const Array& operand) { return gather_elements(operand, indices, axis); };
  if (std::optional<Array> picked = pick_first(data, indices.shape, pick))
    return *std::move(picked);
  const Strided table = table_of(data);
  return gathered(data, table, offsets_along(data, table, at, indices), 0,
                  spliced(table.strides, at, at + 1, Sizes{0}), indices.shape);
}

Array gather_nd(const Array& data, const Array& indices, int64_t batch_dims) {
  check_indices(data, indices);
  data.builder->may_need(TermKind::Map, Op::Add, DType::Int64);
  const auto batch = static_cast<size_t>(batch_dims);
  if (batch_dims < 0 || batch >= std::min(data.rank(), indices.rank()) ||
      !std::ranges::equal(SizeList(data.shape).first(batch),
                          SizeList(indices.shape).first(batch))) {
    fail(ErrorKind::Shape, "data of shape ", data.shape, " and indices of shape ", indices.shape,
         " do not share ", batch_dims, " batch axes with one more axis each");
  }
  const auto depth = static_cast<size_t>(indices.shape.back().pinned());
  if (depth < 1 || depth > data.rank() - batch) {
    fail(ErrorKind::Shape, "indices of shape ", indices.shape, " have ", depth,
         " coordinates, but data of shape ", data.shape, " takes 1 to ", data.rank() - batch);
  }
  const SizeList points = SizeList(indices.shape).first(indices.rank() - 1);
  Sizes shape = gathered_points_shape(data.shape, indices.shape, batch, depth);
  if (element_count(shape) == 0) return empty_array(*data.builder, data.dtype, std::move(shape));
  const auto pick = [&](const Array& operand) { return gather_nd(operand, indices, batch_dims); };
  if (std::optional<Array> picked = pick_first(data, shape, pick)) return *std::move(picked);

  const Strided table = table_of(data);
  Array offsets;
  for (size_t at = 0; at < depth; ++at) {
    const Array coordinate =
        reshape(slice(indices, -1, static_cast<int64_t>(at), 1), Sizes(points));
    const Array part = offsets_along(data, table, batch + at, coordinate);
    offsets = at == 0 ? part : map(Op::Add, {offsets, part});
  }
  return gathered(data, table, offsets, data.rank() - batch - depth,
                  spliced(table.strides, batch, batch + depth, Sizes(points.size() - batch, 0)),
                  std::move(shape));
}

}  // namespace halcast
