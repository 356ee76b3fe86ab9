// Ops that choose elements by their position.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/rule.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::lower {
namespace {

// Known, evenly spaced indices are a slice, which costs nothing and keeps shape values readable.
std::optional<Array> gather_as_slice(const Array& x, const Array& indices, size_t axis) {
  std::optional<Dims> known = peek_integers(indices);
  if (!known || known->empty() || x.builder->is_general()) return std::nullopt;
  const int64_t extent = x.shape[axis];
  for (int64_t& index : *known) {
    if (index < -extent || index >= extent) return std::nullopt;
    if (index < 0) index += extent;
  }
  const int64_t step = known->size() > 1 ? (*known)[1] - (*known)[0] : 1;
  const auto uneven = [&](int64_t a, int64_t b) { return b - a != step; };
  if (step == 0 || std::ranges::adjacent_find(*known, uneven) != known->end()) return std::nullopt;
  Dims shape(Ints(x.shape).first(axis));
  shape.append(indices.shape);
  shape.append(Ints(x.shape).subspan(axis + 1));
  return reshape(slice(x, static_cast<int64_t>(axis), known->front(), indices.size(), step),
                 std::move(shape));
}

Array gather_slices(const Call& call) {
  const Array& x = call.input(0);
  const Array& indices = call.input(1, kIndices);
  const size_t axis = call.axis(0, x.rank());
  if (std::optional<Array> view = gather_as_slice(x, indices, axis)) return *std::move(view);
  return gather(x, indices, static_cast<int64_t>(axis));
}

Array gather_along_axis(const Call& call) {
  return gather_elements(call.input(0), call.input(1, kIndices), call.integer("axis", 0));
}

Array gather_points(const Call& call) {
  return gather_nd(call.input(0), call.input(1, kIndices), call.integer("batch_dims", 0));
}

// int64 values as the dtype of `count` positions. Any that is no position stays none.
Array as_position(const Array& x, int64_t count, DType dtype) {
  return cast(minimum(maximum(x, -1), count), dtype);
}

Array one_hot(const Call& call) {
  const Array& values = call.input(2);
  require_shape("values", values, {2});
  const int64_t depth = call.read_integer(1, kNumbers);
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

// Compares each column of a matrix with the one at which diagonal `k` crosses the row.
Array against_diagonal(Op comparison, const Array& matrix, const Array& k) {
  Builder& builder = *matrix.builder;
  const int64_t height = matrix.shape[matrix.rank() - 2];
  const int64_t width = matrix.shape.back();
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

constexpr Rule kRules[] = {
    {"EyeLike", eye_like, kAll},
    {"Gather", gather_slices, kAll, 2},
    {"GatherElements", gather_along_axis, kAll, 2},
    {"GatherND", gather_points, kAll, 2},
    {"OneHot", one_hot, kNumbers, 3},
    {"Trilu", triangle, kAll, 2},
};

}  // namespace

std::span<const Rule> indexing_rules() { return kRules; }

}  // namespace halcast::lower
