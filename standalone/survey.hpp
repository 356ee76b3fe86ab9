// Finds a model's kernels. Lowering a node once, on any inputs that it takes, gives all that it
// needs (see needs.hpp). Planning for a spread of shapes adds kernels for chains, which only add
// speed.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "graph/ir/graph.hpp"
#include "halcast/session.hpp"
#include "runtime/kernel_key.hpp"
#include "runtime/program.hpp"

namespace halcast::standalone {

struct Samples {
  // Inputs like those that the library will get, if the user gave some.
  std::vector<Feed> typical;
  // Makes up an input whose extents are all fixed, where its elements decide a shape or a branch.
  std::function<Tensor(const TensorInfo&)> make_up;
};

struct OutputType {
  DType dtype;
  std::optional<size_t> rank;  // None if it depends on the inputs.
};

struct Survey {
  std::set<KernelKey> keys;    // One-op kernels and copies, which suffice for any shape.
  std::set<Program> programs;  // Chains of ops, for the usual layouts.
  std::vector<OutputType> outputs;
};

// Throws Error if some node is reached by no inputs that were tried.
Survey survey(const Graph& graph, const Samples& samples);

}  // namespace halcast::standalone
