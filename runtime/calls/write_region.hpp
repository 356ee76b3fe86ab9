// Writes the calls for one tile of a region, each result as near its final place as can be.
#pragma once

#include "runtime/calls/tile_writer.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

// With `stream`, results of the region's full size bypass the cache where their rows allow it.
void write_region(const Builder& builder, const Region& region, KernelCompiler* compiler,
                  bool stream, TileWriter& writer);

}  // namespace halcast
