// Chooses how a region meets memory: the size of its tiles, prefetching and streaming.
#include "runtime/plan/schedule.hpp"

#include <algorithm>

#include "runtime/plan/tiling.hpp"
#include "runtime/plan/write_region.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// Data of this size cannot be counted on to stay in the last cache.
constexpr double kBeyondCacheBytes = 16 << 20;
// A store to memory takes as long as this many cheap ops in L1.
constexpr double kStoreWork = 5;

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
  double stored = 0;
  double work = 0;
};

Traffic traffic_of(const Builder& builder, const Region& region) {
  Traffic traffic;
  for (const RegionNode& node : region.nodes) {
    const Term& term = builder.term(node.term);
    const auto count = static_cast<double>(region.space.volume(node.access.axes()));
    if (node.kind == Kind::Load) {
      traffic.loaded += count * size_of(term.dtype);
    } else if (node.kind == Kind::Store) {
      traffic.stored += count * size_of(term.dtype);
    } else {
      traffic.work += count * size_of(widened(term.dtype)) * own_work(term);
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
                 beyond_cache && traffic.stored >= kBeyondCacheBytes, writer);
    writer.finish();
    if (beyond_cache) writer.plan_prefetches(budget);
  };
  write(kTileBytes, false);
  if (nest.tiles < kManyTiles) return;

  // Within one long call, the CPU overlaps memory with arithmetic by itself.
  const int64_t calls =
      std::ranges::count(nest.calls, std::ssize(nest.loops) - 1, &KernelCall::level);
  const bool lone = calls == 1;
  if (traffic.loaded + traffic.stored >= kBeyondCacheBytes &&
      (!lone || traffic.work <= kStoreWork * traffic.stored)) {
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
