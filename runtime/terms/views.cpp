// Views and Concat.
#include <algorithm>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/strided.hpp"

namespace halcast {
namespace {

// Strides on the axes of `shape`, if each of them lies within one axis of the layout.
std::optional<Sizes> strides_under(const Layout& layout, SizeList shape) {
  Sizes strides(shape.size(), 0);
  size_t at = layout.extents.size();
  Size left = 1;  // Of the layout's axis `at`.
  Size stride = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (left == 1) {
      left = layout.extents[--at];
      stride = layout.strides[at];
    }
    if (!matches(left % shape[axis], 0)) return std::nullopt;
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

// If one part is held, so is the result. A cache that only grows by a held row is still copied as
// it is, by way of `rounded_term`.
Array concat_held(std::span<const Array> parts, int64_t axis) {
  SmallVector<Array, 4> narrow, wide;
  for (const Array& part : parts) {
    narrow.push_back(rounded(part));
    wide.push_back(cast(part, DType::Float32));
  }
  const Array plain = concat(narrow, axis);
  Array result = held_as(concat(wide, axis), plain.dtype);
  result.rounded_term = plain.term;
  return result;
}

}  // namespace

Layout simplified(SizeList extents, SizeList strides, Size offset) {
  Layout layout{.offset = offset};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    if (!layout.extents.empty() && matches(layout.strides.back(), strides[axis] * extents[axis])) {
      layout.extents.back() *= extents[axis];
      layout.strides.back() = strides[axis];
    } else {
      layout.extents.push_back(extents[axis]);
      layout.strides.push_back(strides[axis]);
    }
  }
  return layout;
}

Strided strided(const Array& x) {
  const Term& term = x.builder->term(x.term);
  if (term.kind == TermKind::View) {
    if (std::optional<Sizes> strides = strides_under(term.layout, x.shape)) {
      return {term.args[0], std::move(*strides), term.layout.offset};
    }
  }
  Strided view{x.term, row_major_strides(x.shape)};
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] == 1) view.strides[axis] = 0;
  }
  return view;
}

Strided strided(const Array& x, SizeList shape) {
  Strided view = strided(x);
  while (view.strides.size() < shape.size()) view.strides.insert(view.strides.begin(), 0);
  return view;
}

Array view_of(const Array& like, const Strided& view, Sizes shape) {
  Builder& builder = *like.builder;
  const Size size = element_count(shape);
  Layout layout = simplified(shape, view.strides, view.offset);
  const bool in_order = layout.strides.empty() || layout.strides == Sizes{1};
  if (in_order && matches(size, builder.term(view.source).size) && layout.offset == 0) {
    return {&builder, view.source, like.dtype, std::move(shape)};
  }
  return add_picked(
      like,
      {.kind = TermKind::View, .size = size, .args = {view.source}, .layout = std::move(layout)},
      std::move(shape));
}

Array add_picked(const Array& like, Term term, Sizes shape) {
  term.dtype = stored_dtype(like);
  Array array = like.builder->add(std::move(term), std::move(shape));
  array.dtype = like.dtype;
  return array;
}

Array empty_array(Builder& builder, DType dtype, Sizes shape) {
  return builder.add({.kind = TermKind::Literal, .dtype = dtype, .size = 0}, std::move(shape));
}

Array reshape(const Array& x, Sizes shape) {
  if (element_count(shape) != x.size()) {
    fail(ErrorKind::Shape, "cannot reshape ", x.shape, " to ", shape, ": ", x.size(),
         " elements against ", element_count(shape));
  }
  return {x.builder, x.term, x.dtype, std::move(shape), x.rounded_term};
}

Array expand(const Array& x, SizeList shape) {
  Sizes result = broadcast_shape(x.shape, shape);
  const Size size = element_count(result);
  if (size == x.size()) return {x.builder, x.term, x.dtype, std::move(result)};
  if (size == 0) return empty_array(*x.builder, x.dtype, std::move(result));
  const Strided view = strided(x, result);
  return view_of(x, view, std::move(result));
}

Array transpose(const Array& x, Ints permutation) {
  if (permutation.size() != x.rank()) {
    fail(ErrorKind::Shape, "permutation ", permutation, " does not fit shape ", x.shape);
  }
  const Dims axes = normalize_axes(permutation, x.rank());
  Sizes shape = permuted(x.shape, axes);
  if (x.size() == 0) return reshape(x, std::move(shape));
  const Strided from = strided(x);
  return view_of(x, {from.source, permuted(from.strides, axes), from.offset}, std::move(shape));
}

Array slice(const Array& x, int64_t axis, Size start, Size count, int64_t step) {
  const size_t at = normalize_axis(axis, x.rank());
  Sizes shape = x.shape;
  shape[at] = count;
  if (element_count(shape) == 0) return empty_array(*x.builder, x.dtype, std::move(shape));
  if (count == 1) step = 0;  // It may be any number then, and must not overflow below.
  const auto inside = [&](Size place) { return place >= 0 && place < x.shape[at]; };
  const bool is_modest = step == 0 || std::abs(step) <= kMaxElements / (count.now() - 1);
  if (!inside(start) || !is_modest || !inside(start + (count - 1) * step)) {
    fail(ErrorKind::Shape, count, " elements from ", start, " in steps of ", step,
         " do not lie inside axis ", at, " of shape ", x.shape);
  }
  Strided view = strided(x);
  view.offset += start * view.strides[at];
  view.strides[at] *= step;
  return view_of(x, view, std::move(shape));
}

Array concat(std::span<const Array> parts, int64_t axis) {
  if (parts.empty()) fail(ErrorKind::Invalid, "there is nothing to concatenate");
  if (std::ranges::any_of(parts, is_held)) return concat_held(parts, axis);
  const Array& first = parts.front();
  const size_t at = normalize_axis(axis, first.rank());
  Term term{.kind = TermKind::Concat, .dtype = first.dtype, .size = 0};
  Sizes shape = first.shape;
  shape[at] = 0;
  for (const Array& part : parts) {
    if (part.dtype != first.dtype) {
      fail(ErrorKind::Type, "cannot concatenate ", first.dtype, " and ", part.dtype);
    }
    Sizes expected = first.shape;
    if (part.rank() == first.rank()) expected[at] = part.shape[at];
    if (part.shape != expected) {
      fail(ErrorKind::Shape, "cannot concatenate shapes ", first.shape, " and ", part.shape,
           " along axis ", at, ": the other axes must match");
    }
    shape[at] += part.shape[at];
    term.size = element_count(shape);
    if (part.size() != 0) term.args.push_back(part.term);
  }
  if (term.size == 0) return empty_array(*first.builder, first.dtype, std::move(shape));
  if (term.args.size() == 1) return {first.builder, term.args[0], first.dtype, std::move(shape)};
  term.outer = element_count(SizeList(shape).first(at));
  term.length = shape[at];
  term.inner = element_count(SizeList(shape).subspan(at + 1));
  return first.builder->add(std::move(term), std::move(shape));
}

}  // namespace halcast
