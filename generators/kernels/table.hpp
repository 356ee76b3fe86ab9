// A gather's table: a buffer whose element (column, row, offset) lies `offset` elements beyond
// element (column, row). Offsets are int64, and Op::Index has checked them.
#pragma once

#include "generators/kernels/kernel_generator.hpp"

namespace halcast::gen {

Expr gathered(auto& table, const Expr& column, const Expr& row, const Expr& offset) {
  table.dim(2).set_stride(1);
  return table(column, row, unsafe_promise_clamped(long_coordinate(offset), 0, table.dim(2).max()));
}

// The same for a table whose rows are dense, with one offset for each. The CPU cannot foresee which
// rows come next, so this asks for the same columns of a later one. Short rows are fetched further
// ahead, so that about as many bytes are on their way.
Expr gathered_ahead(auto& table, auto& offsets, const Expr& column, const Expr& row,
                    const Expr& columns) {
  const Expr later = min(row + select(columns > 128, 2, 12), offsets.dim(0).max());
  return with_prefetch(gathered(table, column, row, as_signed(offsets(row))),
                       gathered(table, column, later, as_signed(offsets(later))));
}

}  // namespace halcast::gen
