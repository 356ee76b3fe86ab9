// Chooses how a region meets memory: the size of its tiles, prefetching and streaming.
#include "runtime/plan/schedule.hpp"

#include <algorithm>

#include "runtime/calls/write_region.hpp"
#include "runtime/plan/tile_shape.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// A trip to or from memory takes as long as this many cheap ops in L1.
constexpr double kMemoryWork = 4;
constexpr int kHalfWork = 4;  // An op on 16-bit floats converts them there and back.

// Bytes of one value in a tile. A few such values fit L1.
constexpr int64_t kTileBytes = 8 * 1024;
// Tiles whose values mostly stay in registers or in place grow until they take this much scratch,
// if there are enough of them to pay for writing the calls again.
constexpr int64_t kRoomyScratchBytes = 18 * 1024;
constexpr int64_t kMaxGrowth = 8;
constexpr int64_t kManyTiles = 32;
// Beyond the cache, prefetches come between the calls, in bursts that must fit the CPU's queues;
// a lone call's burst shares them with its streamed stores. Tiles shrink until they do, and until
// the prefetched lines leave room in L1 for the scratch.
constexpr int64_t kBurstLines = 32;
constexpr int64_t kLoneBurstLines = 24;
constexpr int64_t kMaxTileLines = 128;
constexpr int64_t kMinTileBytes = 1024;
constexpr int64_t kMaxScratchBytes = 32 * 1024;

// In bytes; `work` in bytes through a cheap op.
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
    if (gathered > 0) return work <= kMemoryWork * stored;
    return 4 * loaded < stored || work <= kMemoryWork * total();
  }
};

Traffic traffic_of(const Builder& builder, const Region& region) {
  Traffic traffic;
  for (const RegionNode& node : region.nodes) {
    const Term& term = builder.term(node.term);
    const double bytes =
        static_cast<double>(region.space.volume(node.access.axes())) * size_of(term.dtype);
    if (node.kind == Kind::Load) {
      traffic.loaded += bytes;
    } else if (node.kind == Kind::Store) {
      traffic.stored += bytes;
    } else {
      if (node.kind == Kind::Gather) traffic.gathered += bytes;
      traffic.work += bytes * own_work(term) * (is_half(term.dtype) ? kHalfWork : 1);
    }
  }
  return traffic;
}

}  // namespace

void schedule(const Builder& builder, const Region& region, const PlanOptions& options,
              Nest& nest) {
  const Traffic traffic = traffic_of(builder, region);
  const auto write = [&](int64_t budget, bool beyond_cache) {
    if (!nest.calls.empty()) nest = {};
    TileWriter writer(region.space, choose_tile(builder, region, budget), *options.catalogue, nest);
    write_region(builder, region, options.compiler,
                 beyond_cache && traffic.stored >= options.cache_bytes, writer);
    writer.finish();
    if (beyond_cache) writer.plan_prefetches(budget);
  };
  write(kTileBytes, false);
  if (nest.tiles < kManyTiles) return;

  const int64_t calls =
      std::ranges::count(nest.calls, std::ssize(nest.loops) - 1, &KernelCall::level);
  const bool lone = calls == 1;
  if (traffic.total() >= options.cache_bytes && (!lone || traffic.lone_call_should_stream())) {
    const int64_t most_lines = lone ? kLoneBurstLines : kBurstLines * calls;
    const int64_t least = lone ? kMinTileBytes / 2 : kMinTileBytes;
    int64_t budget = kTileBytes;
    write(budget, true);
    if (nest.scratch_bytes > kMaxScratchBytes || std::ssize(nest.prefetches) > kMaxTileLines) {
      write(budget /= 2, true);
    }
    while (budget > least && std::ssize(nest.prefetches) > most_lines) {
      write(budget /= 2, true);
    }
    if (!lone || nest.streams) return;
    write(kTileBytes, false);
  }
  const int64_t growth = std::min(kRoomyScratchBytes / (nest.scratch_bytes + 1), kMaxGrowth);
  if (growth > 1) write(growth * kTileBytes, false);
}

}  // namespace halcast
