// Writes the calls for one tile of a region, each result as near its final place as can be.
#pragma once

#include "runtime/calls/kernel_compiler.hpp"
#include "runtime/calls/tile_writer.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

// Whether the node stores a result of the region's full size, in rows that can bypass the cache.
bool is_streamable(const Builder& builder, const Region& region, const RegionNode& node,
                   const TileWriter& writer);

// With `stream`, those do.
void write_region(const Builder& builder, const Region& region, KernelCompiler* compiler,
                  bool stream, TileWriter& writer);

}  // namespace halcast
