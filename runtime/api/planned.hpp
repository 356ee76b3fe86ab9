// Calls that go through the planner, and the plans that each thread remembers.
#pragma once

#include <span>

#include "runtime/api/views.hpp"
#include "runtime/terms/array.hpp"

namespace halcast::api {

struct Request;

// Makes the result from the inputs. It may read the request's parameters, dtypes and ranks.
using Formula = Array (*)(std::span<const Array> inputs, const Request& request);

struct Request {
  Formula formula;
  Ints parameters;
  Views inputs;
  const halcast_view* out;
  // Each element of the result needs only the same one of each input. The result then broadcasts
  // to the output, and may replace an input in place.
  bool elementwise = false;
};

// Checks the request, and runs it through a temporary if its output overlaps an input unsafely.
void run_planned(const halcast_context* context, const Request& request);

}  // namespace halcast::api
