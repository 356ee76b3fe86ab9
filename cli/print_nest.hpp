// Lists a loop nest as the executor runs it.
#pragma once

#include "graph/session/explain.hpp"

namespace halcast::cli {

// The tiles, then a line for each kernel call of one tile. `region` describes the same nest.
void print_nest(const RegionReport& region, const Explanation& explanation);

}  // namespace halcast::cli
