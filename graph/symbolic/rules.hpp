// The rules behind infer(). Each may rely on the shape of input 0, and gives none if it cannot
// tell.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ops/slicing.hpp"
#include "graph/symbolic/infer.hpp"

namespace halcast::symbolic {

using Answer = std::optional<Exprs>;
using Rule = Answer (*)(const Site&);

// One axis of a Slice node.
struct AxisSlice {
  size_t axis;
  Expr start;
  Expr end;
  int64_t step;
};

std::optional<std::vector<AxisSlice>> slices_of(const Site& site);

// What a slice takes of an axis, if all of that is constant.
std::optional<Stretch> stretch_of(const AxisSlice& slice, Expr extent);

Dims permutation_of(const Node& transpose, size_t rank);

// Throws Error if the shapes cannot broadcast.
Exprs broadcast(Symbols& symbols, Exprs a, Exprs b);

// The shape that an input lists; if only its length is known, of as many unknown extents.
Answer listed_shape(const Site& site, size_t at);

// Whether `other` is sure to broadcast to the broadcast of `shapes`.
bool covers(Symbols& symbols, std::span<const Exprs* const> shapes, const Exprs& other);

// Shapes of views.
Answer reshape_shape(const Site& site);
Answer flatten_shape(const Site& site);
Answer squeeze_shape(const Site& site);
Answer unsqueeze_shape(const Site& site);
Answer transpose_shape(const Site& site);
Answer slice_shape(const Site& site);
Answer split_shape(const Site& site);
Answer expand_shape(const Site& site);

// Shapes of other ops.
Answer same_shape(const Site& site);
Answer scalar_shape(const Site& site);
Answer broadcast_shape(const Site& site);
Answer shape_shape(const Site& site);
Answer constant_of_shape_shape(const Site& site);
Answer range_shape(const Site& site);
Answer concat_shape(const Site& site);
Answer tile_shape(const Site& site);
Answer pad_shape(const Site& site);
Answer one_hot_shape(const Site& site);
Answer gather_shape(const Site& site);
Answer gather_elements_shape(const Site& site);
Answer gather_nd_shape(const Site& site);
Answer mat_mul_shape(const Site& site);
Answer gemm_shape(const Site& site);
Answer reduce_shape(const Site& site);
Answer arg_reduce_shape(const Site& site);
Answer depth_to_space_shape(const Site& site);
Answer space_to_depth_shape(const Site& site);

// Elements. These are asked only for outputs that are small enough to track.
Answer same_elements(const Site& site);
Answer shape_elements(const Site& site);
Answer size_elements(const Site& site);
Answer cast_elements(const Site& site);
Answer gather_elements(const Site& site);
Answer slice_elements(const Site& site);
Answer concat_elements(const Site& site);
Answer arithmetic_elements(const Site& site);
Answer equal_elements(const Site& site);
Answer order_elements(const Site& site);
Answer product_elements(const Site& site);
Answer where_elements(const Site& site);

}  // namespace halcast::symbolic
