// Ops that only rearrange elements.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/rule.hpp"
#include "graph/ops/slicing.hpp"

namespace halcast::lower {
namespace {

Array identity(const Call& call) { return call.input(0); }

Array reshape_to(const Call& call) {
  const Array& x = call.input(0);
  const Dims asked = call.read_integers(1);
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorKind::Shape, "cannot reshape ", x.shape, " to ", asked, ": ", reason);
  };
  Dims shape = asked;
  int64_t* inferred = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) {
      if (axis >= x.rank()) refuse("a 0 has no dimension to copy");
      shape[axis] = x.shape[axis];
    } else if (shape[axis] == -1) {
      if (inferred != nullptr) refuse("only one dimension may be -1");
      inferred = &(shape[axis] = 1);
    }
  }
  const int64_t known = element_count(shape);
  if (inferred != nullptr) {
    if (known == 0) refuse("beside a 0, the -1 could be anything");
    *inferred = x.size() / known;
  }
  if (element_count(shape) != x.size()) refuse("the numbers of elements differ");
  return reshape(x, std::move(shape));
}

Array flatten(const Call& call) {
  const Array& x = call.input(0);
  const bool at_end = call.integer("axis", 1) == static_cast<int64_t>(x.rank());
  const size_t axis = at_end ? x.rank() : call.axis(1, x.rank());
  return reshape(x, {count_between(x, 0, axis), count_between(x, axis, x.rank())});
}

Array squeeze_axes(const Call& call) {
  const Array& x = call.input(0);
  if (const Dims axes = call.read_axes(13, 1); !axes.empty()) return squeeze(x, axes);
  Dims shape = x.shape;
  shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
  return reshape(x, std::move(shape));
}

Array unsqueeze_axes(const Call& call) {
  const Array& x = call.input(0);
  const Dims asked = call.require_list("axes", 13, 1);
  Dims axes = normalize_axes(asked, x.rank() + asked.size());
  std::ranges::sort(axes);
  Dims shape = x.shape;
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return reshape(x, std::move(shape));
}

Array expand_to(const Call& call) { return expand(call.input(0), call.read_integers(1)); }

Array permute(const Call& call) {
  const Array& x = call.input(0);
  if (const Dims* permutation = call.node.get_if<Dims>("perm")) return transpose(x, *permutation);
  Dims reversed = axis_range(0, x.rank());
  std::ranges::reverse(reversed);
  return transpose(x, reversed);
}

Array repeat(const Call& call) {
  const Dims repeats = call.read_integers(1);
  require_length("repeats", repeats, call.input(0).rank());
  return tile(call.input(0), repeats);
}

// Bounds count from the end if negative and are clamped, so that any int64 is safe.
Array slice_between(const Array& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  if (step == 0) fail(ErrorKind::Invalid, "the step on axis ", axis, " is 0");
  const Stretch stretch = clamp_slice(x.shape[axis], start, end, step);
  return slice(x, axis, stretch.start, stretch.count, stretch.step);
}

Array slice_axes(const Call& call) {
  Array x = call.input(0);
  const Dims starts = call.require_list("starts", 10, 1);
  const Dims ends = call.require_list("ends", 10, 2);
  const size_t count = starts.size();
  const Dims axes =
      normalize_axes(call.read_list("axes", 10, 3).value_or(axis_range(0, count)), x.rank());
  const Dims steps = call.has(4) ? call.read_integers(4) : Dims(count, 1);
  require_length("ends", ends, count);
  require_length("axes", axes, count);
  require_length("steps", steps, count);
  for (size_t at = 0; at < count; ++at) {
    const bool to_first = is_backwards_to_max(ends[at], steps[at]) && call.follows_runtime();
    x = slice_between(x, axes[at], starts[at], to_first ? INT64_MIN : ends[at], steps[at]);
  }
  return x;
}

// Equal parts. From opset 18 the last may be smaller.
Dims even_split(const Call& call, int64_t extent) {
  const auto parts = static_cast<int64_t>(call.node.outputs.size());
  if (call.integer("num_outputs", parts) != parts) {
    fail(ErrorKind::Invalid, "num_outputs is ", call.integer("num_outputs", 0), " but it has ",
         parts, " outputs");
  }
  if (parts == 0) return {};
  Dims sizes(parts, (extent + parts - 1) / parts);
  if (call.opset >= 18) sizes.back() = extent - (parts - 1) * sizes.front();
  return sizes;
}

Arrays split(const Call& call) {
  const Array& x = call.input(0);
  const size_t axis = call.axis(0, x.rank());
  const int64_t extent = x.shape[axis];
  const size_t count = call.node.outputs.size();
  const auto asked = call.read_list("split", 13, 1, std::max(count, kMaxRank));
  const Dims sizes = asked && !asked->empty() ? *asked : even_split(call, extent);
  require_length("split", sizes, count);
  Arrays parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > extent - start) break;
    parts.push_back(slice(x, static_cast<int64_t>(axis), start, size));
    start += size;
  }
  if (parts.size() != count || start != extent) {
    fail(ErrorKind::Shape, "cannot split axis ", axis, " of shape ", x.shape, " into ", sizes);
  }
  return parts;
}

Array concatenate(const Call& call) {
  for (size_t at = 1; at < call.inputs.size(); ++at) call.peer(at);
  return concat(call.inputs, call.node.get<int64_t>("axis"));
}

int64_t block_size(const Call& call) {
  constexpr int64_t kLargest = int64_t{1} << 28;  // Its square is still a legal extent.
  require_rank("the input", call.input(0), 4, 4);
  const int64_t block = call.node.get<int64_t>("blocksize");
  if (block <= 0 || block > kLargest) {
    fail(ErrorKind::Invalid, "blocksize is ", block, " but must be from 1 to ", kLargest);
  }
  return block;
}

bool blocks_outermost(const Call& call) { return call.choice("mode", {"DCR", "CRD"}) == "DCR"; }

Array depth_to_space(const Call& call) {
  const Array& x = call.input(0);
  const int64_t b = block_size(call);
  if (x.shape[1] % (b * b) != 0) {
    fail(ErrorKind::Shape, x.shape[1], " channels do not fill blocks of ", b, " by ", b);
  }
  const int64_t n = x.shape[0], c = x.shape[1] / (b * b), h = x.shape[2], w = x.shape[3];
  const Array blocks = blocks_outermost(call)
                           ? transpose(reshape(x, {n, b, b, c, h, w}), Dims{0, 3, 4, 1, 5, 2})
                           : transpose(reshape(x, {n, c, b, b, h, w}), Dims{0, 1, 4, 2, 5, 3});
  return reshape(blocks, {n, c, h * b, w * b});
}

Array space_to_depth(const Call& call) {
  const Array& x = call.input(0);
  const int64_t b = block_size(call);
  if (x.shape[2] % b != 0 || x.shape[3] % b != 0) {
    fail(ErrorKind::Shape, "shape ", x.shape, " does not divide into blocks of ", b, " by ", b);
  }
  const int64_t n = x.shape[0], c = x.shape[1], h = x.shape[2] / b, w = x.shape[3] / b;
  const Array blocks =
      transpose(reshape(x, {n, c, h, b, w, b}),
                blocks_outermost(call) ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4});
  return reshape(blocks, {n, c * b * b, h, w});
}

constexpr Rule kRules[] = {
    {"Concat", concatenate, kAll, kMany},
    {"DepthToSpace", depth_to_space, kAll},
    {"Expand", expand_to, kAll, 2},
    {"Flatten", flatten, kAll},
    {"Identity", identity, kAll, 1, Form::Unary},
    {"Reshape", reshape_to, kAll, 2},
    {"Slice", slice_axes, kAll, 5},
    {"SpaceToDepth", space_to_depth, kAll},
    {"Split", split, kAll, 2},
    {"Squeeze", squeeze_axes, kAll, 2},
    {"Tile", repeat, kAll, 2},
    {"Transpose", permute, kAll},
    {"Unsqueeze", unsqueeze_axes, kAll, 2},
};

}  // namespace

std::span<const Rule> view_rules() { return kRules; }

}  // namespace halcast::lower
