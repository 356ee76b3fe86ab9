// Chooses the shape of a region's tile.
#pragma once

#include "runtime/regions/region.hpp"

namespace halcast {

// Reducing short rows one by one wastes most of each vector. Where that would happen more than
// once, or the results are spread along the rows again, it is cheaper to transpose the tile.
void turn_short_rows(const Builder& builder, Region& region);

// The tile's extent on each axis, by AxisId. Whole axes are kept whole; within that, a value has
// about `budget` bytes in the tile, spent so that memory is met in long contiguous runs.
Sizes choose_tile(const Builder& builder, const Region& region, int64_t budget);

}  // namespace halcast
