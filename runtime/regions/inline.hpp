// How one term is computed inside a region.
#pragma once

#include <optional>

#include "runtime/regions/region.hpp"

namespace halcast {

// What computing a term under some access reads.
struct Inlined {
  struct Read {
    TermId term;
    Access access;
    bool from_memory = false;  // A gather's table.
  };

  // None where the term only passes on the elements of its one read.
  std::optional<RegionNode::Kind> kind;
  SmallVector<Read, kMaxArity> reads = {};
  AxisId axis = -1;
  SmallVector<Access, 1> positions = {};
};

// Fails if the loops cannot express the term, would compute an element twice, or would need too
// large a tile. It may split axes or make them whole even then, which changes no result. In a new
// region of the term's own size, only a Concat can fail.
std::optional<Inlined> try_inline(const Builder& builder, const Term& term, Region& region,
                                  const Access& access);

// The root axes along which tiles would see the same elements under `access` again.
inline AxisMask repeating_axes(const Space& space, const Access& access) {
  return space.root() & ~space.whole() & ~access.axes();
}

}  // namespace halcast
