#include <algorithm>
#include <numeric>

#include "graph/symbolic/rules.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::symbolic {
namespace {

// What an element of Reshape's target stands for, unless it is the constant -1.
Expr reshaped_extent(const Site& site, Expr asked, size_t axis) {
  const Exprs& from = site.shape();
  const bool zero_copies = !site.flag("allowzero", false) && axis < from.size();
  if (asked.is_constant()) return zero_copies && asked.is(0) ? from[axis] : asked;
  if (!site.symbols.is_nonnegative(asked)) return site.symbols.unknown_extent();
  if (!zero_copies || asked.offset > 0 || site.symbols.vanishes_with(from[axis], asked)) {
    return asked;
  }
  return site.symbols.derived(Relation::Copied, {asked, from[axis]}, true);
}

Expr sliced_extent(Symbols& symbols, const AxisSlice& slice, Expr extent) {
  if (const auto stretch = stretch_of(slice, extent)) return {stretch->count};
  const bool ends_last =
      slice.end == extent || (slice.end.is_constant() && slice.end.offset >= kMaxElements);
  if (slice.start.is(0) && slice.step == 1 && ends_last) return extent;
  return symbols.derived(Relation::Sliced, {extent, slice.start, slice.end, {slice.step}}, true);
}

}  // namespace

std::optional<std::vector<AxisSlice>> slices_of(const Site& site) {
  const Answer starts = site.list("starts", 10, 1);
  const Answer ends = site.list("ends", 10, 2);
  std::optional<Dims> axes = site.constant_list("axes", 10, 3);
  std::optional<Dims> steps = site.opset < 10 ? Dims() : site.constant_list("steps", 10, 4);
  if (!starts || !ends || !axes || !steps) return std::nullopt;
  const size_t count = starts->size();
  if (axes->empty()) {
    axes->resize(count);
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (steps->empty()) steps->resize(count, 1);
  if (count == 0 || ends->size() != count || axes->size() != count || steps->size() != count ||
      std::ranges::count(*steps, 0) > 0) {
    return std::nullopt;
  }
  axes = normalize_axes(*axes, site.shape().size());
  std::vector<AxisSlice> slices;
  for (size_t at = 0; at < count; ++at) {
    const Expr end = (*ends)[at];
    if (end.is_constant() && is_backwards_to_max(end.offset, (*steps)[at])) return std::nullopt;
    slices.push_back({static_cast<size_t>((*axes)[at]), (*starts)[at], end, (*steps)[at]});
  }
  return slices;
}

std::optional<Stretch> stretch_of(const AxisSlice& slice, Expr extent) {
  if (!extent.is_constant() || !slice.start.is_constant() || !slice.end.is_constant()) {
    return std::nullopt;
  }
  return clamp_slice(extent.offset, slice.start.offset, slice.end.offset, slice.step);
}

Dims permutation_of(const Node& transpose, size_t rank) {
  Dims reversed(rank);
  std::iota(std::reverse_iterator(reversed.end()), std::reverse_iterator(reversed.begin()), 0);
  const Dims permutation = transpose.get_or("perm", reversed);
  if (!std::ranges::is_permutation(permutation, reversed)) {
    fail(ErrorKind::Shape, permutation, " is not a permutation of ", rank, " axes");
  }
  return permutation;
}

Answer reshape_shape(const Site& site) {
  if (site.opset >= 5 && site.input(1).dtype != DType::Int64) return std::nullopt;
  const Answer target = site.list("shape", 5, 1);
  if (!target) return listed_shape(site, 1);
  Exprs shape;
  std::optional<size_t> wildcard;
  for (const Expr& asked : *target) {
    const bool is_wildcard = asked.is(-1) && !wildcard;
    if (is_wildcard) wildcard = shape.size();
    shape.push_back(is_wildcard ? Expr{1} : reshaped_extent(site, asked, shape.size()));
  }
  const Expr count = site.symbols.product(site.shape());
  if (wildcard) {
    const Expr others = site.symbols.product(shape);
    if (others.is(0)) return std::nullopt;
    shape[*wildcard] = site.symbols.divide(count, others);
  }
  const Expr new_count = site.symbols.product(shape);
  if (count.is_constant() && new_count.is_constant() && count != new_count) return std::nullopt;
  return shape;
}

Answer flatten_shape(const Site& site) {
  const std::span<const Expr> from = site.shape();
  const size_t axis =
      site.integer("axis", 1) == std::ssize(from) ? from.size() : site.axis(1, from.size());
  return Exprs{site.symbols.product(from.first(axis)), site.symbols.product(from.subspan(axis))};
}

Answer squeeze_shape(const Site& site) {
  const Exprs& from = site.shape();
  const std::optional<Dims> listed = site.constant_list("axes", 13, 1);
  if (!listed) return std::nullopt;
  // Runtimes disagree on an empty list, and an extent that is not known may be 1.
  const bool is_given = site.node.input(1) != kAbsent || site.node.find("axes") != nullptr;
  if (listed->empty() && (is_given || !to_constants(from))) return std::nullopt;
  const Dims axes = normalize_axes(*listed, from.size());
  Exprs shape;
  for (int64_t axis = 0; axis < std::ssize(from); ++axis) {
    const bool goes = axes.empty() ? from[axis].is(1) : std::ranges::count(axes, axis) > 0;
    if (goes && from[axis].is_constant() && !from[axis].is(1)) return std::nullopt;
    if (!goes) shape.push_back(from[axis]);
  }
  return shape;
}

Answer unsqueeze_shape(const Site& site) {
  const std::optional<Dims> listed = site.constant_list("axes", 13, 1);
  if (!listed || listed->empty() || listed->size() > kMaxRank) return std::nullopt;
  Exprs shape = site.shape();
  Dims axes = normalize_axes(*listed, shape.size() + listed->size());
  std::ranges::sort(axes);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, {1});
  return shape;
}

Answer transpose_shape(const Site& site) {
  Exprs shape;
  for (const int64_t axis : permutation_of(site.node, site.shape().size())) {
    shape.push_back(site.shape()[axis]);
  }
  return shape;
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

Answer split_shape(const Site& site) {
  Exprs shape = site.shape();
  Expr& extent = shape[site.axis(0, shape.size())];
  const int64_t parts = std::ssize(site.node.outputs);
  const Answer sizes =
      parts <= int64_t{kMaxTrackedElements} ? site.list("split", 13, 1) : std::nullopt;
  if (sizes && std::ssize(*sizes) == parts) {
    extent = (*sizes)[site.output];
  } else if (sizes && sizes->empty() && extent.is_constant()) {
    const int64_t size = (extent.offset + parts - 1) / parts;
    extent = {std::min(size, extent.offset - size * static_cast<int64_t>(site.output))};
  } else if (parts > 1) {
    extent = site.symbols.unknown_extent();
  }
  return shape;
}

Answer expand_shape(const Site& site) {
  const Answer target = listed_shape(site, 1);
  return target ? Answer(broadcast(site.symbols, site.shape(), *target)) : std::nullopt;
}

}  // namespace halcast::symbolic
