#include "runtime/plan/schedule.hpp"

#include <algorithm>

#include "runtime/plan/tile_ops.hpp"
#include "runtime/plan/tile_program.hpp"
#include "runtime/plan/tiling.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// Data of this size cannot be counted on to stay in the last cache.
constexpr int64_t kBeyondCacheBytes = 16 << 20;

// Bytes of one value in a tile: a few such values fit L1. Prefetching overlaps best with smaller
// tiles, and those of a lone call only have to divide among threads.
constexpr int64_t kTileBytes = 8 * 1024;
constexpr int64_t kPrefetchedTileBytes = 4 * 1024;
constexpr int64_t kLoneCallTileBytes = 64 * 1024;

int64_t bytes_moved(const Builder& builder, const Region& region, const RegionNode& node) {
  if (node.kind != Kind::Load && node.kind != Kind::Store) return 0;
  return region.space.volume(node.access.axes()) * size_of(builder.term(node.term).dtype);
}

class Scheduler {
 public:
  Scheduler(const Builder& builder, const Region& region, TileWriter& writer)
      : builder_(builder), region_(region), writer_(writer), places_(region.nodes.size()) {}

  void run(KernelCompiler* compiler) {
    const auto count = static_cast<NodeId>(region_.nodes.size());
    for (NodeId id = 0; id < count; ++id) pass_wishes_down(id);
    if (compiler == nullptr) {
      for (NodeId id = count; id-- > 0;) write(id);
      return;
    }
    for (const Bundle& bundle : bundles_of(builder_, region_, writer_)) {
      if (write_bundle(writer_, *compiler, builder_, region_, bundle, places_)) continue;
      for (const NodeId id : bundle.nodes) write(id);
    }
  }

 private:
  const RegionNode& node(NodeId id) const { return region_.nodes[id]; }
  int size_at(NodeId id) const { return size_of(builder_.term(node(id).term).dtype); }

  Place in_memory(NodeId id) const {
    Place place{node(id).memory, node(id).access, size_at(id)};
    place.bytes.offset *= place.size;
    for (int64_t& stride : place.bytes.strides) stride *= place.size;
    return place;
  }

  bool streams(NodeId id) const {
    return node(id).kind == Kind::Store &&
           bytes_moved(builder_, region_, node(id)) >= kBeyondCacheBytes &&
           writer_.can_stream(in_memory(id), writer_.axes_of(node(id).access));
  }

  // Where a Store's or a Concat's argument belongs.
  Place target_of(NodeId id, size_t arg) const {
    if (node(id).kind == Kind::Store) return in_memory(id);
    const Access& position = node(id).positions[arg];
    Place place = places_[id]->moved(node(id).axis, position.offset);
    const int64_t stride = place.bytes.stride(node(id).axis);
    place.bytes.set_stride(node(id).axis, 0);
    for (const AxisId axis : writer_.axes_of(position)) {
      place.bytes.set_stride(axis, position.stride(axis) * stride);
    }
    return place;
  }

  // Offers each stored value and each part of a Concat its final place, to save a copy.
  void pass_wishes_down(NodeId id) {
    const RegionNode& consumer = node(id);
    if (consumer.kind == Kind::Concat) {
      const AxisList axes = writer_.axes_of(consumer.access);
      if (!places_[id] || places_[id]->bytes.stride(axes.back()) != size_at(id)) {
        places_[id] = writer_.scratch(axes, size_at(id));
      }
    } else if (consumer.kind != Kind::Store || streams(id)) {
      return;
    }
    for (size_t at = 0; at < consumer.args.size(); ++at) {
      const NodeId arg = consumer.args[at];
      Place target = target_of(id, at);
      if (!places_[arg] && writer_.axes_of(target.bytes) == writer_.axes_of(node(arg).access) &&
          (target.base.kind == Base::Kind::Scratch ||
           target.bytes.axes() == node(arg).access.axes())) {
        places_[arg] = std::move(target);
      }
    }
  }

  void write(NodeId id) {
    const RegionNode& current = node(id);
    const Term& term = builder_.term(current.term);
    const AxisList axes = writer_.axes_of(current.access);
    SmallVector<Place, kMaxArity> args;
    for (const NodeId arg : current.args) args.push_back(*places_[arg]);
    Wish& place = places_[id];
    switch (current.kind) {
      case Kind::Load: place = in_memory(id); break;
      case Kind::Count: place = write_count(writer_, current.access, axes, place); break;
      case Kind::Map: place = write_map(writer_, term, args, axes, place); break;
      case Kind::Gather: place = write_gather(writer_, args[0], args[1], axes, place); break;
      case Kind::Reduce: {
        const Access& position = current.positions[0];
        AxisList reduced = writer_.axes_of(position);
        std::ranges::sort(reduced, {}, [&](AxisId axis) { return -position.stride(axis); });
        place = write_reduce(writer_, term, args[0], axes, reduced, place);
        break;
      }
      case Kind::Store:
      case Kind::Concat:
        for (size_t at = 0; at < args.size(); ++at) {
          const Place target = target_of(id, at);
          if (streams(id)) {
            writer_.stream(args[at], target, axes);
          } else if (args[at] != target) {
            writer_.copy(args[at], target, writer_.axes_of(target.bytes));
          }
        }
    }
  }

  const Builder& builder_;
  const Region& region_;
  TileWriter& writer_;
  SmallVector<Wish, 12> places_;  // Where each node should go, and then where it is.
};

}  // namespace

void schedule(const Builder& builder, const Region& region, const PlanOptions& options,
              Nest& nest) {
  int64_t traffic = 0;
  for (const RegionNode& node : region.nodes) {
    traffic = std::min(traffic + bytes_moved(builder, region, node), kBeyondCacheBytes);
  }
  const bool prefetch = traffic == kBeyondCacheBytes;
  const auto write = [&](int64_t budget) {
    TileWriter writer(region.space, choose_tile(builder, region, budget), *options.catalogue, nest);
    Scheduler(builder, region, writer).run(options.compiler);
    writer.finish();
    if (prefetch && nest.calls.size() > 1) writer.plan_prefetches();
  };
  write(prefetch ? kPrefetchedTileBytes : kTileBytes);
  if (nest.tiles > 1 && nest.calls.size() == 1) {
    nest = {};
    write(kLoneCallTileBytes);
  }
}

}  // namespace halcast
