// Turns a region into a loop nest.
#pragma once

#include "runtime/plan/options.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {

// Loads and stores keep the region's Bases, for the caller to resolve.
void schedule(const Builder& builder, const Region& region, const PlanOptions& options, Nest& nest);

}  // namespace halcast
