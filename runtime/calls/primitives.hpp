// The calls that compute one op within a tile, whatever the layout of its operands.
#pragma once

#include <optional>
#include <span>

#include "runtime/calls/tile_writer.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

using Wish = std::optional<Place>;

// `wish` if it is dense along `columns`, so that a kernel can write there, or else new scratch.
Place output_place(TileWriter& writer, const Wish& wish, Axes axes, Axes columns, int size);

// The axis that a kernel's rows would run along to compute a node, if it is one alone.
std::optional<AxisId> row_axis(const TileWriter& writer, const Builder& builder,
                               const RegionNode& node);
// Whether the kernel that computes a Reduce's operand can reduce its rows as they go by.
bool reduces_rows(const TileWriter& writer, const Builder& builder, const Region& region,
                  const RegionNode& reduce);

// Each of these returns where its result is.
Place write_count(TileWriter& writer, const Access& access, Axes axes, const Wish& wish);
Place write_map(TileWriter& writer, const Term& term, std::span<const Place> args, Axes axes,
                const Wish& wish);
Place write_gather(TileWriter& writer, const Place& table, const Place& offsets, Axes axes,
                   const Wish& wish);
// Reduces along `reduced`, whose row-major order is that of the logical index.
Place write_reduce(TileWriter& writer, const Term& term, const Place& operand, Axes axes,
                   Axes reduced, const Wish& wish);

}  // namespace halcast
