// Ops that cut along an axis, or join along one.
#include <algorithm>
#include <utility>

#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"

namespace halcast::ops {
namespace {

constexpr List kStarts{"starts", 10, 1};
constexpr List kEnds{"ends", 10, 2};
constexpr List kSplit{"split", 13, 1};

// The axes and steps of a Slice that has `count` starts.
struct Walks {
  Walks(const Arguments& node, size_t count, size_t rank)
      : axes(normalize_axes(node.constants({"axes", 10, 3}).value_or(axis_range(0, count)), rank)),
        steps(node.constants({"", 0, 4}).value_or(Dims(count, 1))) {
    require_length("axes", axes, count);
    require_length("steps", steps, count);
    for (size_t at = 0; at < count; ++at) {
      if (steps[at] == 0) fail(ErrorKind::Invalid, "the step on axis ", axes[at], " is 0");
    }
  }

  Dims axes;
  Dims steps;
};

// By the specification such a slice is empty, but ONNX Runtime runs it down to the first element.
bool is_backwards_to_max(Size end, int64_t step) {
  return step < 0 && (end == INT32_MAX || end == INT64_MAX);
}

Array slice_axes(const Call& call) {
  Array x = call.input(0);
  const Sizes starts = call.required_sizes(kStarts);
  const Sizes ends = call.required_sizes(kEnds);
  require_length("ends", ends, starts.size());
  const auto [axes, steps] = Walks(call, starts.size(), x.rank());
  for (size_t at = 0; at < axes.size(); ++at) {
    const bool to_first = is_backwards_to_max(ends[at], steps[at]) && call.follows_runtime();
    const auto [start, count, step] =
        clamp_slice(x.shape[axes[at]], starts[at], to_first ? INT64_MIN : ends[at], steps[at]);
    x = slice(x, axes[at], start, count, step);
  }
  return x;
}

Expr sliced_extent(Symbols& symbols, const AxisSlice& slice, Expr extent) {
  if (const auto stretch = stretch_of(slice, extent)) return {stretch->count};
  const bool ends_last =
      slice.end == extent || (slice.end.is_constant() && slice.end.offset >= kMaxElements);
  if (slice.start.is(0) && slice.step == 1 && ends_last) return extent;
  return symbols.derived(symbolic::Relation::Sliced, {extent, slice.start, slice.end, {slice.step}},
                         true);
}

Answer slice_shape(const Site& site) {
  Exprs shape = site.shape();
  if (const auto slices = slices_of(site)) {
    for (const AxisSlice& slice : *slices) {
      shape[slice.axis] = sliced_extent(site.symbols, slice, shape[slice.axis]);
    }
  } else {
    for (Expr& extent : shape) extent = site.symbols.unknown_extent();
  }
  return shape;
}

Answer slice_elements(const Site& site) {
  const Answer& data = site.input(0).elements;
  const auto slices = slices_of(site);
  if (!data || !slices) return std::nullopt;
  const auto stretch = stretch_of(slices->front(), site.shape().front());
  if (!stretch) return std::nullopt;
  Exprs picked;
  for (int64_t at = 0; at < stretch->count; ++at) {
    picked.push_back((*data)[stretch->start + at * stretch->step]);
  }
  return picked;
}

// Equal parts. From opset 18 the last may be smaller.
Sizes even_split(const Arguments& call, Size extent) {
  const auto parts = static_cast<int64_t>(call.node.outputs.size());
  if (call.integer("num_outputs", parts) != parts) {
    fail(ErrorKind::Invalid, "num_outputs is ", call.integer("num_outputs", 0), " but it has ",
         parts, " outputs");
  }
  if (parts == 0) return {};
  Sizes sizes(parts, ceil_divide(extent, parts));
  if (call.opset >= 18) sizes.back() = extent - (parts - 1) * sizes.front();
  return sizes;
}

Arrays split(const Call& call) {
  const Array& x = call.input(0);
  const size_t axis = call.axis(0, x.rank());
  const Size extent = x.shape[axis];
  const size_t count = call.node.outputs.size();
  const auto asked = call.sizes(kSplit, std::max(count, kMaxRank));
  const Sizes sizes = asked && !asked->empty() ? *asked : even_split(call, extent);
  require_length("split", sizes, count);
  Arrays parts;
  Size start = 0;
  for (const Size size : sizes) {
    if (size < 0 || size > extent - start) break;
    parts.push_back(slice(x, static_cast<int64_t>(axis), start, size));
    start += size;
  }
  if (parts.size() != count || start != extent) {
    fail(ErrorKind::Shape, "cannot split axis ", axis, " of shape ", x.shape, " into ", sizes);
  }
  return parts;
}

Answer split_shape(const Site& site) {
  Exprs shape = site.shape();
  Expr& extent = shape[site.axis(0, shape.size())];
  const size_t parts = site.node.outputs.size();
  const Answer sizes = parts <= symbolic::kMaxTrackedElements ? site.list(kSplit) : std::nullopt;
  if (sizes && sizes->size() == parts) {
    extent = (*sizes)[site.output];
  } else if (sizes && sizes->empty() && extent.is_constant()) {
    extent = {even_split(site, extent.offset)[site.output].now()};
  } else if (parts > 1) {
    extent = site.symbols.unknown_extent();
  }
  return shape;
}

Array concatenate(const Call& call) {
  for (size_t at = 1; at < call.inputs.size(); ++at) call.peer(at);
  return concat(call.inputs, call.node.get<int64_t>("axis"));
}

Answer concat_shape(const Site& site) {
  Exprs shape = site.shape();
  const size_t axis = normalize_axis(site.node.get<int64_t>("axis"), shape.size());
  for (size_t at = 1; at < site.node.inputs.size(); ++at) {
    const Answer& part = site.input(at).shape;
    if (!part || part->size() != shape.size()) return std::nullopt;
    for (size_t other = 0; other < shape.size(); ++other) {
      const Expr extent = (*part)[other];
      if (other == axis) {
        shape[axis] = site.symbols.add(shape[axis], extent);
      } else if (extent.is_constant() && std::exchange(shape[other], extent) != extent &&
                 site.shape()[other].is_constant()) {
        return std::nullopt;
      }
    }
  }
  return shape;
}

Answer concat_elements(const Site& site) {
  Exprs joined;
  for (size_t at = 0; at < site.node.inputs.size(); ++at) {
    const Facts& part = site.input(at);
    if (!part.elements || part.dtype != site.input(0).dtype) return std::nullopt;
    joined.append(*part.elements);
  }
  return joined;
}

constexpr Row kRows[] = {
    {"Concat", concatenate, kAll, kMany, kCopies, {concat_shape, kSameDType, concat_elements}},
    {"Slice",
     slice_axes,
     kAll,
     5,
     kCopies | kPicks | decided_by(1, 2, 3, 4),
     {slice_shape, kSameDType, slice_elements}},
    {"Split", split, kAll, 2, kCopies | kPicks | kOutputsAlike | decided_by(1), split_shape},
};

}  // namespace

std::optional<std::vector<AxisSlice>> slices_of(const Site& site) try {
  const Answer starts = site.list(kStarts);
  const Answer ends = site.list(kEnds);
  if (!starts || !ends || starts->empty() || ends->size() != starts->size()) return std::nullopt;
  const auto [axes, steps] = Walks(site, starts->size(), site.shape().size());
  std::vector<AxisSlice> slices;
  for (size_t at = 0; at < axes.size(); ++at) {
    const Expr end = (*ends)[at];
    if (end.is_constant() && is_backwards_to_max(end.offset, steps[at])) return std::nullopt;
    slices.push_back({static_cast<size_t>(axes[at]), (*starts)[at], end, steps[at]});
  }
  return slices;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Stretch<>> stretch_of(const AxisSlice& slice, Expr extent) {
  if (!extent.is_constant() || !slice.start.is_constant() || !slice.end.is_constant()) {
    return std::nullopt;
  }
  return clamp_slice(extent.offset, slice.start.offset, slice.end.offset, slice.step);
}

std::span<const Row> slice_rows() { return kRows; }

}  // namespace halcast::ops
