// A graph that is ready to run: it plans for each layout of inputs that it meets, and keeps the
// plans. It needs no pass, importer, thread pool or kernels but those that it is handed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/ir/graph.hpp"
#include "graph/steps/plan_cache.hpp"
#include "graph/steps/ports.hpp"
#include "halcast/parallel.hpp"
#include "halcast/session.hpp"

namespace halcast {

// What one run is given, and what it is asked for.
struct Call {
  // By position in Ports::inputs. One that is null, or past the end, takes its default.
  SmallVector<const TensorView*, 16> inputs;
  // Positions in Ports::outputs; none means all of them.
  SmallVector<size_t, 8> outputs;
  Parallel parallel;

  void feed(size_t position, const TensorView& view) {
    while (inputs.size() <= position) inputs.push_back(nullptr);
    inputs[position] = &view;
  }
};

// Safe for any number of threads at once.
class Executable {
 public:
  // A `memory_limit` of 0 means all that the process may hold.
  Executable(Graph graph, const PlanOptions& options, size_t memory_limit = 0);

  const Graph& graph() const { return graph_; }
  const Ports& ports() const { return ports_; }
  const PlanOptions& options() const { return options_; }

  // The plan for a call, made now if need be. Throws Error if the inputs do not fit the graph.
  SharedPlan plan(const Call& call) const;
  // The same if it is to be had at once, and otherwise null.
  SharedPlan plan_if_ready(const Call& call) const { return look_up(call, true); }

  // `outputs` has memory for each of bound.outputs.
  void run(const BoundPlan& bound, const Call& call, std::span<void* const> outputs) const;
  // Plans and runs.
  void run(const Call& call, const OutputAllocator& allocate) const;

  // The outputs that plan(call) is made from. `values` receives the Array of each ValueId.
  std::vector<Array> lower(Builder& builder, const Call& call, std::vector<Array>& values) const;

 private:
  SharedPlan look_up(const Call& call, bool quick_only) const;
  SharedPlan make(const Call& call) const;
  // Sets `key` to that of the plan.
  std::vector<Array> lower(Builder& builder, const Call& call, PlanKey& key,
                           std::vector<Array>* values) const;
  // Leaves naming a fault's node to the caller.
  void run_plan(const Plan& plan, const Call& call, std::span<void* const> outputs) const;
  // Sets `key` to the next one, and returns where in it the probe's result lies.
  const void* run_probe(const BoundPlan& probe, const Call& call, PlanKey& key) const;

  Graph graph_;
  Ports ports_;
  PlanOptions options_;
  size_t memory_limit_;
  mutable PlanCache cache_;
};

}  // namespace halcast
