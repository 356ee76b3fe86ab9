// Fixes the dimensions of a model's inputs, as the optimiser's options ask.
#pragma once

#include <set>
#include <string>

#include "halcast/optimize.hpp"
#include "onnx/onnx_pb.h"

namespace halcast {

// Applies `dims` and `shapes`, also to the outputs and values that share a dimension's name.
// Returns the names that each stood for one size. Throws Error if an option does not fit.
std::set<std::string> fix_input_shapes(onnx::GraphProto& graph, const OptimizeOptions& options);

}  // namespace halcast
