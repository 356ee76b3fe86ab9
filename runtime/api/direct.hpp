// Small elementwise calls that need no plan.
#pragma once

#include "runtime/api/views.hpp"
#include "runtime/ops.hpp"

namespace halcast::api {

// Does the op if it is valid and one kernel call does it well. Otherwise it touches nothing and
// returns false, which leaves the diagnosis of a bad call to the planner. `inputs` fit the arity.
bool try_direct(Op op, Views inputs, const halcast_view* out);

}  // namespace halcast::api
