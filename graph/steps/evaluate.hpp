// Computes arrays and nodes that depend on no input's elements, with the kernels that a run uses.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "graph/ops/call.hpp"
#include "runtime/plan/options.hpp"
#include "runtime/run/run.hpp"

namespace halcast {

// Throws Error if a run would hold more than `memory_limit` bytes (0: than the process may).
class Footprint {
 public:
  // Asking the system for its limit would be a noticeable part of a smaller run.
  static constexpr size_t kSureToFit = 1 << 24;

  Footprint(size_t held, size_t memory_limit) : bytes_(held), limit_(memory_limit) {}

  void add_result(DType dtype, SizeList shape, size_t bytes);
  // Comes last.
  void add_workspace(size_t bytes);

 private:
  void add(size_t bytes, const auto& describe);

  size_t bytes_;
  size_t limit_;
};

// A plan that uses the result is only for this call's numbers, if the array depends on any.
Tensor evaluate(const Array& array, const PlanOptions& options, size_t memory_limit = 0,
                const Parallel& parallel = {}, Poll poll = nullptr);

// Runs a node on constants, a null one for each absent input. `accept` sees the outputs' dtypes and
// shapes before anything is allocated, and if it declines the result is none. So it is if a held
// output would change by rounding, unless `may_round`. Throws Error.
std::optional<std::vector<Tensor>> evaluate_node(
    const Graph& graph, const Node& node, std::span<const Tensor* const> inputs, bool may_round,
    const std::function<bool(std::span<const Array>)>& accept);

}  // namespace halcast
