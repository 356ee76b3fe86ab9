// Ops that repeat or reorder elements.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "graph/ops/slicing.hpp"

namespace halcast::ops {
namespace {

Array expand_to(const Call& call) { return expand(call.input(0), call.read_sizes(1)); }

Answer expand_shape(const Site& site) {
  const Answer target = site.listed_shape(1);
  return target ? Answer(symbolic::broadcast(site.symbols, site.shape(), *target)) : std::nullopt;
}

Array repeat(const Call& call) {
  const Sizes repeats = call.read_sizes(1);
  require_length("repeats", repeats, call.input(0).rank());
  return tile(call.input(0), repeats);
}

Answer tile_shape(const Site& site) {
  Answer shape = site.listed_shape(1);
  if (!shape || shape->size() != site.shape().size()) return std::nullopt;
  std::ranges::transform(*shape, site.shape(), shape->begin(),
                         [&](Expr a, Expr b) { return site.symbols.multiply(a, b); });
  return shape;
}

Array permute(const Call& call) {
  return transpose(call.input(0), permutation_of(call.node, call.input(0).rank()));
}

Answer transpose_shape(const Site& site) {
  return permuted(site.shape(), permutation_of(site.node, site.shape().size()));
}

int64_t block_size(const Arguments& call) {
  constexpr int64_t kLargest = int64_t{1} << 28;  // Its square is still a legal extent.
  const int64_t block = call.node.get<int64_t>("blocksize");
  if (block <= 0 || block > kLargest) {
    fail(ErrorKind::Invalid, "blocksize is ", block, " but must be from 1 to ", kLargest);
  }
  return block;
}

bool blocks_outermost(const Call& call) { return call.choice("mode", {"DCR", "CRD"}) == "DCR"; }

Array depth_to_space(const Call& call) {
  const Array& x = call.input(0);
  require_rank("the input", x, 4, 4);
  const int64_t b = block_size(call);
  if (x.shape[1] % (b * b) != 0) {
    fail(ErrorKind::Shape, x.shape[1], " channels do not fill blocks of ", b, " by ", b);
  }
  const Size n = x.shape[0], c = x.shape[1] / (b * b), h = x.shape[2], w = x.shape[3];
  const Array blocks = blocks_outermost(call)
                           ? transpose(reshape(x, {n, b, b, c, h, w}), Dims{0, 3, 4, 1, 5, 2})
                           : transpose(reshape(x, {n, c, b, b, h, w}), Dims{0, 1, 4, 2, 5, 3});
  return reshape(blocks, {n, c, h * b, w * b});
}

Array space_to_depth(const Call& call) {
  const Array& x = call.input(0);
  require_rank("the input", x, 4, 4);
  const int64_t b = block_size(call);
  if (x.shape[2] % b != 0 || x.shape[3] % b != 0) {
    fail(ErrorKind::Shape, "shape ", x.shape, " does not divide into blocks of ", b, " by ", b);
  }
  const Size n = x.shape[0], c = x.shape[1], h = x.shape[2] / b, w = x.shape[3] / b;
  const Array blocks =
      transpose(reshape(x, {n, c, h, b, w, b}),
                blocks_outermost(call) ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4});
  return reshape(blocks, {n, c * b * b, h, w});
}

Answer depth_to_space_shape(const Site& site) {
  const Exprs& from = site.shape();
  const Expr block{block_size(site)};
  if (from.size() != 4) return std::nullopt;
  Symbols& symbols = site.symbols;
  return Exprs{from[0], symbols.divide(from[1], symbols.multiply(block, block)),
               symbols.multiply(from[2], block), symbols.multiply(from[3], block)};
}

Answer space_to_depth_shape(const Site& site) {
  const Exprs& from = site.shape();
  const Expr block{block_size(site)};
  if (from.size() != 4) return std::nullopt;
  Symbols& symbols = site.symbols;
  return Exprs{from[0], symbols.multiply(from[1], symbols.multiply(block, block)),
               symbols.divide(from[2], block), symbols.divide(from[3], block)};
}

constexpr uint32_t kRepeats = kCopies | kPicks | kGrows | decided_by(1);

constexpr Row kRows[] = {
    {"DepthToSpace", depth_to_space, kAll, 1, kPicks, depth_to_space_shape},
    {"Expand", expand_to, kAll, 2, kRepeats, expand_shape},
    {"SpaceToDepth", space_to_depth, kAll, 1, kPicks, space_to_depth_shape},
    {"Tile", repeat, kAll, 2, kRepeats, tile_shape},
    {"Transpose", permute, kAll, 1, kPicks | kHeavy, transpose_shape},
};

}  // namespace

Dims permutation_of(const Node& transpose, size_t rank) {
  Dims reversed = axis_range(0, rank);
  std::ranges::reverse(reversed);
  const Dims permutation = transpose.get_or("perm", reversed);
  if (permutation.size() != rank) {
    fail(ErrorKind::Shape, "permutation ", permutation, " does not fit rank ", rank);
  }
  return normalize_axes(permutation, rank);
}

std::span<const Row> layout_rows() { return kRows; }

}  // namespace halcast::ops
