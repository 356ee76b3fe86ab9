// Covers a region's nodes with the prebuilt kernels of kCompounds.
#pragma once

#include <span>

#include "runtime/calls/primitives.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

class CompoundWriter {
 public:
  CompoundWriter(const Builder& builder, const Region& region, TileWriter& writer);

  // Writes the node if a compound ends in it, or skips it if it lies inside one. False if neither.
  bool write(NodeId id, std::span<Wish> places);

 private:
  struct Role {
    int32_t readers = 0;
    bool inside = false;
    int8_t compound = -1;  // The one that ends here.
    int32_t first_leaf = 0;
  };
  struct Match;

  const RegionNode& node(NodeId id) const { return region_.nodes[id]; }
  bool may_join(NodeId id, AxisMask axes) const;
  void cover(NodeId id);
  bool match(NodeId id, Match& state) const;

  const Builder& builder_;
  const Region& region_;
  TileWriter& writer_;
  SmallVector<Role, 12> roles_;
  SmallVector<NodeId, 12> leaves_;
};

}  // namespace halcast
