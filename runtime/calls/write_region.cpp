#include "runtime/calls/write_region.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/calls/compiled.hpp"
#include "runtime/calls/compound_writer.hpp"
#include "runtime/calls/primitives.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// Of a Load or a Store.
Place place_of(const Builder& builder, const RegionNode& node) {
  Place place{node.memory, node.access, size_of(builder.term(node.term).dtype)};
  place.bytes.offset *= place.size;
  for (Size& stride : place.bytes.strides) stride *= place.size;
  return place;
}

// The parts of a Concat, one after the other in scratch.
struct Staging {
  NodeId concat;
  AxisId axis;  // The Concat's, which the next two stand for.
  AxisId parts;
  AxisId within;
  Place place = {};

  Place part(size_t at) const {
    Place part = place.moved(parts, static_cast<int64_t>(at));
    part.bytes.set_stride(parts, 0);
    part.bytes.set_stride(within, 0);
    part.bytes.set_stride(axis, part.size);
    return part;
  }
};

class RegionWriter {
 public:
  RegionWriter(const Builder& builder, const Region& region, TileWriter& writer, bool stream)
      : builder_(builder),
        region_(region),
        writer_(writer),
        stream_(stream),
        places_(region.nodes.size()) {}

  void run(KernelCompiler* compiler) {
    const auto count = static_cast<NodeId>(region_.nodes.size());
    for (NodeId id = 0; id < count; ++id) pass_wishes_down(id);
    if (compiler == nullptr) {
      CompoundWriter compounds(builder_, region_, writer_);
      for (NodeId id = count; id-- > 0;) {
        if (!compounds.write(id, places_)) write(id);
      }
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

  Place in_memory(NodeId id) const { return place_of(builder_, node(id)); }
  bool streams(NodeId id) const {
    return stream_ && is_streamable(builder_, region_, node(id), writer_);
  }

  // Parts of a few bytes each are computed densely, and then interleaved by one call.
  void stage_parts(NodeId id, Axes axes) {
    const RegionNode& concat = node(id);
    const auto parts = std::ssize(concat.args);
    const int64_t width = writer_.extent(concat.axis).now() / parts;
    const int64_t bytes = width * size_at(id);
    if (axes.size() < 2 || axes.back() != concat.axis || parts > kMaxStep || bytes > 8 ||
        !std::has_single_bit<uint64_t>(bytes) ||
        !matches(width * parts, writer_.extent(concat.axis))) {
      return;
    }
    for (int64_t at = 0; at < parts; ++at) {
      if (!matches(concat.positions[at].offset, at * width)) return;
    }
    Staging staging{id, concat.axis, writer_.add_axis(parts), writer_.add_axis(width)};
    AxisList order{staging.parts};
    order.append(axes);
    order.back() = staging.within;
    staging.place = writer_.scratch(order, size_at(id));
    stagings_.push_back(std::move(staging));
  }

  const Staging* staging_of(NodeId id) const {
    const auto* const found = std::ranges::find(stagings_, id, &Staging::concat);
    return found == stagings_.end() ? nullptr : found;
  }

  void interleave(const Staging& staging, AxisList axes) {
    Place to = *places_[staging.concat];
    to.bytes.set_stride(staging.parts, writer_.extent(staging.within) * to.size);
    to.bytes.set_stride(staging.within, to.size);
    axes.back() = staging.parts;
    axes.push_back(staging.within);
    writer_.copy(staging.place, to, axes);
  }

  // Where a Store's or a Concat's argument belongs.
  Place target_of(NodeId id, size_t arg) const {
    if (node(id).kind == Kind::Store) return in_memory(id);
    const Access& position = node(id).positions[arg];
    const Staging* const staging = staging_of(id);
    Place place = staging != nullptr ? staging->part(arg)
                                     : places_[id]->moved(node(id).axis, position.offset);
    const Size stride = place.bytes.stride(node(id).axis);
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
      stage_parts(id, axes);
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
        std::ranges::sort(reduced, {}, [&](AxisId axis) { return -position.stride(axis).now(); });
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
        if (const Staging* const staging = staging_of(id)) interleave(*staging, axes);
    }
  }

  const Builder& builder_;
  const Region& region_;
  TileWriter& writer_;
  bool stream_;
  SmallVector<Wish, 8> places_;  // Where each node should go, and then where it is.
  SmallVector<Staging, 1> stagings_;
};

}  // namespace

bool is_streamable(const Builder& builder, const Region& region, const RegionNode& node,
                   const TileWriter& writer) {
  return node.kind == Kind::Store && (region.space.root() & ~node.access.axes()) == 0 &&
         writer.can_stream(place_of(builder, node), writer.axes_of(node.access));
}

void write_region(const Builder& builder, const Region& region, KernelCompiler* compiler,
                  bool stream, TileWriter& writer) {
  RegionWriter(builder, region, writer, stream).run(compiler);
}

}  // namespace halcast
