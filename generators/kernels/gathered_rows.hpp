// Reads the rows of a table that are chosen by one offset each.
#pragma once

#include "generators/kernels/kernel_generator.hpp"

namespace halcast::gen {

// The CPU cannot foresee which rows come next, so this also asks for the same columns of a later
// one. Short rows are fetched further ahead, so that about as many bytes are on their way.
Expr gathered_ahead(auto& table, auto& offsets, const Var& column, const Var& row,
                    const Expr& columns) {
  const Expr later = min(row + select(columns > 128, 2, 12), offsets.dim(0).max());
  return with_prefetch(displaced(table(column, row), as_signed(offsets(row))), table(column, later),
                       as_signed(offsets(later)));
}

}  // namespace halcast::gen
