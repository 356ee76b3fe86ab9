// Ops that choose elements by their position.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"
#include "runtime/terms/peek.hpp"

namespace halcast::ops {
namespace {

// Known, evenly spaced indices are a slice, which costs nothing and keeps shape values readable.
std::optional<Array> gather_as_slice(const Array& x, const Array& indices, size_t axis) {
  // To look at each of them would tie the plan to their number.
  if (x.builder->is_general() || x.builder->is_fed(indices) || indices.size().varies())
    return std::nullopt;
  std::optional<Sizes> known = peek_integers(indices);
  if (!known || known->empty()) return std::nullopt;
  const Size extent = x.shape[axis];
  for (Size& index : *known) {
    if (index < -extent || index >= extent) return std::nullopt;
    if (index < 0) index += extent;
  }
  const int64_t step = known->size() > 1 ? ((*known)[1] - (*known)[0]).now() : 1;
  const auto uneven = [&](Size a, Size b) { return !matches(b - a, step); };
  if (step == 0 || std::ranges::adjacent_find(*known, uneven) != known->end()) return std::nullopt;
  return reshape(slice(x, static_cast<int64_t>(axis), known->front(), indices.size(), step),
                 gathered_shape(x.shape, indices.shape, axis));
}

Array gather_slices(const Call& call) {
  const Array& x = call.input(0);
  const Array& indices = call.input(1, kIndices);
  const size_t axis = call.axis(0, x.rank());
  if (std::optional<Array> view = gather_as_slice(x, indices, axis)) return *std::move(view);
  return gather(x, indices, static_cast<int64_t>(axis));
}

Answer gather_shape(const Site& site) {
  if (!site.input(1).shape) return std::nullopt;
  return gathered_shape(site.shape(), *site.input(1).shape, site.axis(0, site.shape().size()));
}

Answer gathered_elements(const Site& site) {
  const Answer& data = site.input(0).elements;
  if (!data || !site.input(1).elements) return std::nullopt;
  Exprs picked;
  for (const Expr index : *site.input(1).elements) {
    if (!index.is_constant()) return std::nullopt;
    picked.push_back((*data)[normalize_axis(index.offset, data->size())]);
  }
  return picked;
}

Array gather_along_axis(const Call& call) {
  return gather_elements(call.input(0), call.input(1, kIndices), call.integer("axis", 0));
}

Answer shape_of_indices(const Site& site) { return site.input(1).shape; }

Array gather_points(const Call& call) {
  return gather_nd(call.input(0), call.input(1, kIndices), call.integer("batch_dims", 0));
}

Answer gather_points_shape(const Site& site) {
  const Answer& indices = site.input(1).shape;
  if (!indices || indices->empty() || !indices->back().is_constant()) return std::nullopt;
  const int64_t batch = site.integer("batch_dims", 0);
  const int64_t depth = indices->back().offset;
  if (batch < 0 || batch > std::ssize(site.shape()) - depth) return std::nullopt;
  return gathered_points_shape(site.shape(), *indices, batch, depth);
}

// int64 values as the dtype of `count` positions. Any that is no position stays none.
Array as_position(const Array& x, Size count, DType dtype) {
  return cast(minimum(maximum(x, -1), count), dtype);
}

Array one_hot(const Call& call) {
  const Array& values = call.input(2);
  require_shape("values", values, {2});
  const Size depth = call.read_size(1, kNumbers);
  if (depth < 0) fail(ErrorKind::Shape, "depth is ", depth, " but must not be negative");
  const size_t rank = call.input(0).rank() + 1;
  const size_t axis = call.axis(-1, rank);
  Array index = unsqueeze(cast(call.input(0), DType::Int64), axis);
  if (call.opset >= 11 && !is_unsigned(call.input(0).dtype)) {
    index = where(index < 0, index + depth, index);
  }
  const Array classes = positions(call.builder, depth, axis, rank);
  return where(equal(classes, as_position(index, depth, classes.dtype)), slice(values, 0, 1, 1),
               slice(values, 0, 0, 1));
}

Answer one_hot_shape(const Site& site) {
  Exprs shape = site.shape();
  const std::optional<Expr> depth = site.single(1);
  shape.insert(shape.begin() + site.axis(-1, shape.size() + 1),
               depth ? *depth : site.symbols.unknown_extent());
  return shape;
}

// Compares each column of a matrix with the one at which diagonal `k` crosses the row.
Array against_diagonal(Op comparison, const Array& matrix, const Array& k) {
  Builder& builder = *matrix.builder;
  const Size height = matrix.shape[matrix.rank() - 2];
  const Size width = matrix.shape.back();
  const Array crossing = unsqueeze(builder.iota(height), 1) + minimum(k, width);
  const Array columns = positions(builder, width);
  return map(comparison, columns, as_position(crossing, width, columns.dtype));
}

Array triangle(const Call& call) {
  const Array& x = call.input(0);
  require_rank("the input", x, 2);
  const Array k = call.has(1) ? call.scalar(1, set_of(DType::Int64)) : call.builder.integer(0);
  const Op keeps = call.flag("upper", true) ? Op::GreaterOrEqual : Op::LessOrEqual;
  return where(against_diagonal(keeps, x, k), x, 0);
}

Array eye_like(const Call& call) {
  const Array& x = call.input(0);
  require_rank("the input", x, 2, 2);
  return cast(against_diagonal(Op::Equal, x, call.builder.integer(call.integer("k", 0))),
              call.dtype("dtype", x.dtype));
}

std::optional<DType> eye_dtype(const Site& site) {
  return site.integer("dtype", 0) != 0 ? site.dtype("dtype") : site.input(0).dtype;
}

constexpr Row kRows[] = {
    {"EyeLike", eye_like, kAll, 1, 0, {same_shape, eye_dtype}},
    {"Gather",
     gather_slices,
     kAll,
     2,
     kIndexes | kPicks | kCopies,
     {gather_shape, kSameDType, gathered_elements}},
    {"GatherElements", gather_along_axis, kAll, 2, kIndexes | kPicks | kHeavy, shape_of_indices},
    {"GatherND", gather_points, kAll, 2, kIndexes | kPicks | kHeavy, gather_points_shape},
    {"OneHot", one_hot, kNumbers, 3, kGrows | decided_by(1), {one_hot_shape, dtype_of_input<2>}},
    {"Trilu", triangle, kAll, 2, 0, same_shape},
};

}  // namespace

std::span<const Row> indexing_rows() { return kRows; }

}  // namespace halcast::ops
