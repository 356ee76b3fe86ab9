// Bundles: the runs of a region's nodes that one compiled kernel can compute in registers.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/calls/tile_writer.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

// Nodes on the same axes, or the reduction of their rows. A node that joins none is a bundle of
// one.
struct Bundle {
  AxisMask mask = 0;
  AxisList axes;                   // Those of `mask` that lie within a tile.
  SmallVector<NodeId, 8> nodes;    // Each after its args.
  SmallVector<NodeId, 4> results;  // Those that are read outside the bundle.
};

// Every node is in one, and each comes after those that it reads.
std::vector<Bundle> bundles_of(const Builder& builder, const Region& region,
                               const TileWriter& writer);

}  // namespace halcast
