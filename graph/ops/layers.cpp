// Normalizations and the other layers of a network that need no matrix product.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

// `stash_type` can raise the precision of the statistics, but never lowers it.
Array stashed(const Call& call) {
  const bool wide = call.dtype("stash_type", DType::Float32) == DType::Float64;
  return wide ? cast(call.input(0), DType::Float64) : widen(call.input(0));
}

// From the mean of the squares. Given centred values, that is a variance free of cancellation.
Array inverse_deviation(const Call& call, const Array& x, Ints axes) {
  return 1 / sqrt(mean(x * x, axes) + call.real("epsilon", 1e-5F));
}

// A scale or a bias for `x`, in its dtype.
Array parameter(std::string_view what, const Array& value, const Array& x) {
  require_broadcast_to(what, value, x.shape);
  return cast(value, x.dtype);
}

Arrays layer_normalization(const Call& call) {
  const Array x = stashed(call);
  const Dims axes = axis_range(call.axis(-1, x.rank()), x.rank());
  const Array centre = mean(x, axes);
  const Array centred = x - centre;
  const Array inverse = inverse_deviation(call, centred, axes);
  Array y = centred * inverse * parameter("Scale", call.peer(1), x);
  if (call.has(2)) y = y + parameter("B", call.peer(2), x);
  const DType stash = call.dtype("stash_type", DType::Float32);
  return {held_as(y, call.input(0).dtype), held_as(centre, stash), held_as(inverse, stash)};
}

Array rms_normalization(const Call& call) {
  const Array x = stashed(call);
  const Array& scale = call.input(1, kFloats);
  const Dims axes = axis_range(call.axis(-1, x.rank()), x.rank());
  const Array normal = x * inverse_deviation(call, x, axes);
  const Array y = scale.dtype == DType::Float64 ? cast(normal, scale.dtype) : normal;
  return held_as(y * parameter("scale", scale, y), scale.dtype);
}

// Works on [N, groups, channels of a group, rest]. Before opset 21, scale and bias go by group.
Array group_normalization(const Call& call) {
  const Array& input = call.input(0);
  require_rank("X", input, 2);
  const Size channels = input.shape[1];
  const int64_t groups = call.node.get<int64_t>("num_groups");
  if (groups <= 0 || channels % groups != 0) {
    fail(ErrorKind::Shape, "num_groups is ", groups, " but must divide ", channels, " channels");
  }
  const Array x = reshape(stashed(call), {input.shape[0], groups, channels / groups,
                                          count_between(input, 2, input.rank())});
  const auto by_group = [&](std::string_view what, size_t at) {
    const Size members = call.opset < 21 ? 1 : channels / groups;
    require_shape(what, call.peer(at), {groups * members});
    return reshape(cast(call.input(at), x.dtype), {groups, members, 1});
  };
  const Dims axes{2, 3};
  const Array centred = x - mean(x, axes);
  const Array gain = inverse_deviation(call, centred, axes) * by_group("scale", 1);
  return reshape(held_as(centred * gain + by_group("bias", 2), input.dtype), input.shape);
}

Array mean_variance_normalization(const Call& call) {
  const Array x = widen(call.input(0));
  Dims axes = call.node.get_or("axes", Dims{0, 2, 3});
  if (axes.empty()) axes = axis_range(0, x.rank());
  const Array centred = x - mean(x, axes);
  const Array deviation = sqrt(mean(centred * centred, axes));
  return held_as(centred / (deviation + call.real("epsilon", 1e-9F)), call.input(0).dtype);
}

// Parameters go by channel or, with `spatial` = 0, by element of a sample.
Array batch_normalization(const Call& call) {
  if (call.flag("training_mode")) fail(ErrorKind::Unsupported, "training mode is not supported");
  const Array x = widen(call.input(0));
  require_rank("X", x, 1);
  Sizes shape(x.shape.begin() + 1, x.shape.end());
  if (call.flag("spatial", true)) shape.resize(1, 1);
  const auto by_channel = [&](std::string_view what, size_t at) {
    require_shape(what, call.input(at, kFloats), shape);
    return align_at(cast(call.input(at), x.dtype), 1, std::max<size_t>(x.rank(), 2));
  };
  const Array gain =
      by_channel("scale", 1) / sqrt(by_channel("var", 4) + call.real("epsilon", 1e-5F));
  return held_as((x - by_channel("mean", 3)) * gain + by_channel("B", 2), call.input(0).dtype);
}

Arrays dropout(const Call& call) {
  const Array& x = call.input(0);
  const double ratio = call.has(1) && call.has(2) ? call.read_real(1) : 0.5;
  if (call.has(2) && call.read_size(2, kBool) != 0 && ratio != 0) {
    fail(ErrorKind::Unsupported, "training mode is not supported, unless the ratio is 0");
  }
  return {x, expand(call.builder.integer(1, call.opset < 10 ? x.dtype : DType::Bool), x.shape)};
}

// The input as [batch, heads, sequence, head size], or as [batch, sequence, heads, head size].
Array split_heads(const Call& call) {
  const Array& x = call.input(0);
  require_rank("X", x, 3, 4);
  if (x.rank() == 4) return x;
  const int64_t heads = call.node.get<int64_t>("num_heads");
  if (heads <= 0 || x.shape[2] % heads != 0) {
    fail(ErrorKind::Shape, "num_heads is ", heads, " but must divide the hidden size ", x.shape[2]);
  }
  return reshape(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads});
}

// The cosines or sines of each token's angles, to broadcast over the heads of `pairs`.
Array rotation_table(const Call& call, size_t at, const Array& pairs) {
  Array table = call.peer(at);
  if (call.has(3)) table = gather(table, call.input(3, kIndices), 0);
  require_rank("the cache for the tokens", table, 3, 3);
  table = unsqueeze(table, call.input(0).rank() == 4 ? 1 : 2);
  require_broadcast_to("the cache for the tokens", table, pairs.shape);
  return widen(table);
}

Array rotary_embedding(const Call& call) {
  const Array x = split_heads(call);
  const Size size = x.shape[3];
  const int64_t asked = call.integer("rotary_embedding_dim", 0);
  const Size rotated = asked == 0 ? size : asked;
  if (rotated < 0 || rotated > size || rotated % 2 != 0) {
    fail(ErrorKind::Shape, "cannot rotate ", rotated, " of a head's ", size, " elements in pairs");
  }
  const bool interleaved = call.flag("interleaved");
  const Size half = rotated / 2;
  const int64_t step = interleaved ? 2 : 1;
  const Array a = widen(slice(x, 3, 0, half, step));
  const Array b = widen(slice(x, 3, interleaved ? 1 : half, half, step));
  const Array cosine = rotation_table(call, 1, a);
  const Array sine = rotation_table(call, 2, a);
  const size_t axis = interleaved ? 4 : 3;
  const Array turned = concat(Arrays{unsqueeze(held_as(cosine * a - sine * b, x.dtype), axis),
                                     unsqueeze(held_as(sine * a + cosine * b, x.dtype), axis)},
                              static_cast<int64_t>(axis));
  Arrays parts{reshape(turned, with_extent(x.shape, 3, rotated))};
  if (rotated < size) parts.push_back(slice(x, 3, rotated, size - rotated));
  return reshape(concat(parts, 3), call.input(0).shape);
}

// Where the two differ, ONNX's schemas, its inference and ONNX Runtime do not all pick the same.
std::optional<DType> dtype_of_data_and_scale(const Site& site) {
  return site.input(0).dtype == site.input(1).dtype ? site.input(0).dtype : std::nullopt;
}

constexpr Row kRows[] = {
    {"BatchNormalization", batch_normalization, kFloats, 5, 0, same_shape},
    {"Dropout", dropout, kFloats, 3, kAlias | kRandom | decided_by(1, 2)},
    {"GroupNormalization", group_normalization, kFloats, 3, 0, same_shape},
    {"LayerNormalization",
     layer_normalization,
     kFloats,
     3,
     kHeavy,
     {same_shape, dtype_of_data_and_scale}},
    {"MeanVarianceNormalization", mean_variance_normalization, kFloats, 1, 0, same_shape},
    {"RMSNormalization",
     rms_normalization,
     kFloats,
     2,
     kHeavy,
     {same_shape, dtype_of_data_and_scale}},
    {"RotaryEmbedding", rotary_embedding, kFloats, 4, 0, same_shape},
};

}  // namespace

std::span<const Row> layer_rows() { return kRows; }

}  // namespace halcast::ops
