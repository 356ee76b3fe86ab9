// Regions: the terms that one loop nest computes, each with the access by which it is reached.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/regions/space.hpp"
#include "runtime/run/nest.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {

struct PlanOutput {
  Array array;
  Sizes strides = {};  // Of the memory that it is written to; none means row-major.
};

using NodeId = int32_t;

// A term at the points of a Space. One term is several nodes if it is reached in several ways.
struct RegionNode {
  enum class Kind : uint8_t { Load, Store, Count, Map, Gather, Reduce, Concat };

  Kind kind;
  TermId term;
  Access access;
  SmallVector<NodeId, kMaxArity> args = {};
  Base memory = {};  // Of a Load or a Store.
  AxisId axis = -1;  // The one that crosses a Concat's parts.
  // For each of args, the index along a Reduce's reduced axis or a Concat's `axis`.
  SmallVector<Access, 1> positions = {};
};

struct Region {
  Space space;
  Size size;                              // Of the term that opened it,
  Size row;                               // and that term's Term::row.
  SmallVector<RegionNode, 6> nodes = {};  // Each comes before its args.
  int64_t depth = 1;  // The most elements that reductions read for one point of the root axes.
};

struct Regions {
  SmallVector<Region, 2> list;           // The last runs first.
  SmallVector<Size, 4> temporary_bytes;  // By the index of a workspace Base.
};

// Decides which terms go through memory, and puts every other into the regions that read it.
// Bases of constants and literals hold the term's id.
Regions fuse(const Builder& builder, std::span<const PlanOutput> outputs, bool enabled);

}  // namespace halcast
