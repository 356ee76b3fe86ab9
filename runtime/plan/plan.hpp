// Makes a plan: forms the regions, schedules each, and gives their loads and stores addresses.
#pragma once

#include <span>

#include "runtime/plan/options.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/run/nest.hpp"

namespace halcast {

// Takes time in step with the terms that the outputs depend on, however many the Builder holds.
Plan make_plan(const Builder& builder, std::span<const PlanOutput> outputs,
               const PlanOptions& options);

}  // namespace halcast
