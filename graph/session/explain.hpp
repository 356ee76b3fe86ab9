// Describes a plan in the model's own terms. It plans afresh, so an ordinary plan keeps nothing
// for it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "graph/steps/executable.hpp"
#include "runtime/memory.hpp"

namespace halcast {

// Memory that regions read or write.
struct Storage {
  Base::Kind kind;  // Workspace for one that goes from step to step too.
  std::string name;
  std::string type;  // Such as float32[2,3].
};

// An element counts once for each access that reaches it, up to the size of the storage.
struct Transfer {
  size_t storage;  // Its place in Explanation::storages.
  int64_t bytes;
  Base base;  // As the region's nest names it.
};

struct RegionReport {
  Dims loops;                      // The extents of the axes that it walks, outermost first,
  Dims inner_loops;                // and of those that only its reductions and concatenations add.
  std::vector<const Node*> nodes;  // In the graph's order. A node may be in several regions.
  std::vector<Transfer> reads;
  std::vector<Transfer> writes;
  Nest nest;
  size_t step = 0;  // Counts the fused steps that ran.
  double seconds = 0;

  int64_t bytes() const;
};

struct Explanation {
  std::vector<Storage> storages;
  std::vector<RegionReport> regions;  // In the order that they run.
  std::vector<const Node*> idle;      // Nodes in no region: reshapes, shapes, untaken branches.
  int64_t bytes = 0;
  int64_t workspace_bytes = 0;  // The most of any step.
  // With every primitive's result stored.
  size_t unfused_regions = 0;
  int64_t unfused_bytes = 0;
};

// Runs a plan one region at a time, into memory of its own. The plan and inputs must outlive it.
class RegionRunner {
 public:
  RegionRunner(const Plan& plan, const StepCall& call, std::span<const PlanOutput> outputs,
               const Parallel& parallel);

  size_t size() const { return plans_.size(); }

  // Regions share their workspace, so they must take their turns in order.
  void run(size_t region) const { halcast::run(plans_[region], inputs_, outputs_, parallel_); }

 private:
  std::vector<Plan> plans_;
  std::vector<const void*> inputs_;
  std::vector<Buffer> buffers_;
  std::vector<void*> outputs_;  // The last is the workspace.
  Parallel parallel_;
};

// The seconds that each region of a step takes.
using RegionTimer = std::function<std::vector<double>(const RegionRunner&)>;

// Of a call that asks for all outputs. Each step but the last is run, since its results decide
// what follows. The explanation points into the executable's graph.
Explanation explain(const Executable& executable, const Call& call, const RegionTimer& timer = {});

}  // namespace halcast
