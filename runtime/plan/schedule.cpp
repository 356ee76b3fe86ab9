// Chooses how a region meets memory: the size of its tiles, prefetching and streaming.
#include "runtime/plan/schedule.hpp"

#include <algorithm>
#include <bit>

#include "runtime/calls/write_region.hpp"
#include "runtime/plan/tile_shape.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// With fewer tiles, no better size would pay for writing the calls again.
constexpr int64_t kManyTiles = 32;
constexpr int64_t kMaxGrowth = 8;
// Prefetches come between the calls, in bursts that must fit the CPU's queues. A lone call's burst
// shares them with its streamed stores.
constexpr int64_t kBurstLines = 32;
constexpr int64_t kLoneBurstLines = 24;

// Of a whole region: bytes, and work.
struct Traffic {
  double loaded = 0;
  double gathered = 0;
  double stored = 0;
  double work = 0;

  double total() const { return loaded + gathered + stored; }

  // Within one long call the CPU overlaps memory with arithmetic by itself, and a gather sees its
  // next rows coming. Streaming cuts the call short, which pays only if memory is what it waits
  // for.
  bool lone_call_should_stream() const {
    if (gathered > 0) return work <= cost::kMemory * stored;
    return 4 * loaded < stored || work <= cost::kMemory * total();
  }
};

Traffic traffic_of(const Builder& builder, const Region& region) {
  Traffic traffic;
  for (const RegionNode& node : region.nodes) {
    const Term& term = builder.term(node.term);
    const auto elements = static_cast<double>(about(region.space.volume(node.access.axes())));
    const double bytes = elements * size_of(term.dtype);
    if (node.kind == Kind::Load) traffic.loaded += bytes;
    if (node.kind == Kind::Store) traffic.stored += bytes;
    if (node.kind == Kind::Gather) traffic.gathered += bytes;
    if (node.kind != Kind::Load && node.kind != Kind::Store)
      traffic.work += elements * cost::of_element(term.dtype) * own_work(term);
  }
  return traffic;
}

// The cache lines that one tile would prefetch.
int64_t lines_of(const Builder& builder, const Region& region, const Sizes& tile, bool streams) {
  int64_t bytes = 0;
  for (const RegionNode& node : region.nodes) {
    if (node.kind != Kind::Load && (node.kind != Kind::Store || streams)) continue;
    int64_t in_tile = size_of(builder.term(node.term).dtype);
    if (region.space.volume(node.access.axes()).now() * in_tile < builder.machine().l2) continue;
    for (AxisMask axes = node.access.axes(); axes != 0; axes &= axes - 1)
      in_tile *= tile[std::countr_zero(axes)].now();
    // Loads that move together through the same memory, as a stencil's do, share their lines.
    const auto shares = [&](const RegionNode& other) {
      return other.kind == node.kind && other.memory == node.memory &&
             now(other.access.strides) == now(node.access.strides) &&
             std::abs(other.access.offset.now() - node.access.offset.now()) < kLineBytes;
    };
    if (std::none_of(region.nodes.begin(), &node, shares)) bytes += in_tile;
  }
  return bytes / kLineBytes;
}

bool can_stream(const Builder& builder, const Region& region, const PlanOptions& options) {
  Nest unused;
  const TileWriter writer(region.space, choose_tile(builder, region, builder.machine().tile()),
                          *options.catalogue, builder.machine(), unused);
  return std::ranges::any_of(region.nodes, [&](const RegionNode& node) {
    return is_streamable(builder, region, node, writer);
  });
}

struct Schedule {
  int64_t tile_bytes;
  bool prefetches = false;
  bool streams = false;
};

// `trial` has the region's calls for a tile of the machine's usual size.
Schedule choose_schedule(const Builder& builder, const Region& region, const Nest& trial,
                         const PlanOptions& options) {
  const Machine& machine = builder.machine();
  const Traffic traffic = traffic_of(builder, region);
  const int64_t calls =
      std::ranges::count(trial.calls, std::ssize(trial.loops) - 1, &KernelCall::level);
  const int64_t scratch = trial.scratch_bytes.now();
  const bool streams = traffic.stored >= machine.cache && can_stream(builder, region, options);
  const bool lone = calls == 1;
  if (traffic.total() < machine.cache ||
      (lone && !(streams && traffic.lone_call_should_stream()))) {
    // Values that mostly stay in registers or in place leave room in L1 for a larger tile.
    return {machine.tile() *
            std::clamp<int64_t>(machine.l1 * 3 / 8 / (scratch + 1), 1, kMaxGrowth)};
  }
  // Tiles shrink until the prefetched lines leave room in L1 for the scratch, and a burst fits.
  int64_t bytes = machine.tile();
  const auto lines = [&] {
    return lines_of(builder, region, choose_tile(builder, region, bytes), streams);
  };
  if (scratch > machine.l1 * 2 / 3 || lines() * kLineBytes > machine.tile()) bytes /= 2;
  const int64_t least = machine.tile() / (lone ? 16 : 8);
  while (bytes > least && lines() > (lone ? kLoneBurstLines : kBurstLines * calls)) bytes /= 2;
  return {bytes, true, streams};
}

}  // namespace

// How many calls a tile makes, and how much scratch they need, is known only once they are written.
// So a region of many tiles is written twice.
void schedule(const Builder& builder, const Region& region, const PlanOptions& options,
              Nest& nest) {
  const Machine& machine = builder.machine();
  const auto write = [&](const Schedule& chosen) {
    TileWriter writer(region.space, choose_tile(builder, region, chosen.tile_bytes),
                      *options.catalogue, machine, nest);
    write_region(builder, region, options.compiler, chosen.streams, writer);
    writer.finish();
    if (chosen.prefetches) writer.plan_prefetches(chosen.tile_bytes);
  };
  write({machine.tile()});
  if (!roughly_above(nest.tiles, kManyTiles - 1)) return;
  const Schedule chosen = choose_schedule(builder, region, nest, options);
  if (chosen.tile_bytes == machine.tile() && !chosen.prefetches) return;
  nest = {};
  write(chosen);
}

}  // namespace halcast
