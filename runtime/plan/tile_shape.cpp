#include "runtime/plan/tile_shape.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// A run this short wastes the prefetcher, so it grows even past the budget.
constexpr int64_t kShortRunBytes = 4 * kLineBytes;
// What is only read in place, as by a reduction, takes no room and counts for this much less.
constexpr int64_t kInPlaceDiscount = 16;

// A contiguous stretch of a load or store within the tile, and the axis that would lengthen it.
struct Run {
  int64_t bytes = std::numeric_limits<int64_t>::max();
  AxisId next = -1;
};

Run run_of(const Space& space, const Access& access, int64_t element_size, const Sizes& tile) {
  AxisList axes;
  for (const AxisId axis : space.order()) {
    if (access.stride(axis) != 0) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](AxisId axis) { return std::abs(access.stride(axis).now()); });
  int64_t bytes = element_size;
  for (const AxisId axis : axes) {
    bytes *= tile[axis].now();
    if (tile[axis].now() < space.extent(axis).now()) return {bytes, axis};
  }
  return {};
}

// Loads under a broadcast stay in cache, and have no say.
Run shortest_run(const Builder& builder, const Region& region, const Sizes& tile) {
  const Space& space = region.space;
  Run shortest;
  for (const RegionNode& node : region.nodes) {
    if (node.kind != Kind::Load && node.kind != Kind::Store) continue;
    if ((space.root() & ~space.whole() & ~node.access.axes()) != 0) continue;
    if (roughly_above(space.volume(space.root() & ~node.access.axes()), kShortRunBytes)) continue;
    const Run run = run_of(space, node.access, size_of(builder.term(node.term).dtype), tile);
    if (run.bytes < shortest.bytes) shortest = run;
  }
  return shortest;
}

// The element size of the widest value on each set of axes.
using Footprints = SmallVector<std::pair<AxisMask, int64_t>, 8>;

Footprints footprints_of(const Builder& builder, const Region& region) {
  Footprints footprints;
  for (const RegionNode& node : region.nodes) {
    const int64_t weight =
        size_of(builder.term(node.term).dtype) * (node.kind == Kind::Load ? 1 : kInPlaceDiscount);
    const AxisMask axes = node.access.axes();
    auto* const known = std::ranges::find(footprints, axes, &Footprints::value_type::first);
    if (known == footprints.end()) {
      footprints.emplace_back(axes, weight);
    } else {
      known->second = std::max(known->second, weight);
    }
  }
  return footprints;
}

// Whether some value of the tile takes more than `limit` bytes.
bool exceeds(const Footprints& footprints, const Sizes& tile, int64_t limit) {
  return std::ranges::any_of(footprints, [&](auto footprint) {
    Size bytes = footprint.second;
    for (AxisMask axes = footprint.first; axes != 0; axes &= axes - 1)
      bytes *= tile[std::countr_zero(axes)];
    return roughly_above(bytes, limit * kInPlaceDiscount);
  });
}

}  // namespace

void turn_short_rows(const Builder& builder, Region& region) {
  const Space& space = region.space;
  const AxisList& order = space.order();
  if (order.size() < 2) return;
  const AxisMask row = bit_of(order.back());
  const AxisId before = order[order.size() - 2];
  if ((space.whole() & bit_of(before)) != 0) return;
  const int passes = (space.root() & row) != 0 ? 1 : 0;
  int reductions = 0;
  for (const RegionNode& node : region.nodes) {
    if (node.kind == Kind::Concat) return;
    if (node.kind == Kind::Reduce && node.positions[0].axes() == row &&
        size_of(builder.term(node.term).dtype) >= 4) {
      ++reductions;
    }
  }
  if (reductions > 0 && passes + reductions > 1 && space.extent(order.back()) < kReduceLanes &&
      roughly_above(space.extent(before), kReduceLanes - 1)) {
    region.space.swap_innermost();
  }
}

Sizes choose_tile(const Builder& builder, const Region& region, int64_t budget) {
  const Space& space = region.space;
  const Footprints footprints = footprints_of(builder, region);
  Sizes tile;
  for (AxisId axis = 0; axis < space.axis_count(); ++axis) tile.push_back(space.extent(axis));
  if (!roughly_above(region.size, budget) && !exceeds(footprints, tile, budget)) return tile;

  for (AxisId axis = 0; axis < space.axis_count(); ++axis) {
    if ((space.whole() & bit_of(axis)) == 0) tile[axis] = 1;
  }
  // Down a long column, each run comes from memory on its own.
  const int64_t short_run = kShortRunBytes * (region.depth > kShortRunBytes ? 4 : 1);
  for (;;) {
    const Run run = shortest_run(builder, region, tile);
    if (run.next < 0) return tile;
    const Size before = tile[run.next];
    const Size extent = space.extent(run.next);
    const bool nearly_all =
        !roughly_above(extent, 3 * before - 1);  // Better than leaving a sliver.
    tile[run.next] = nearly_all ? extent : 2 * before;
    const int64_t limit = run.bytes < short_run ? builder.machine().l2 : budget + budget / 2;
    if (exceeds(footprints, tile, limit)) {
      tile[run.next] = before;
      return tile;
    }
  }
}

}  // namespace halcast
