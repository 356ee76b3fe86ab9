// A plan together with what its caller must know to run it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "halcast/tensor.hpp"
#include "runtime/plan/plan.hpp"

namespace halcast {

struct BoundPlan {
  struct Output {
    DType dtype;
    Dims shape;
    size_t bytes;
  };

  Plan plan;
  std::vector<Output> outputs;  // Row-major.
  // A run takes a few microseconds, too few to be worth giving up a lock for.
  bool quick = false;
  // A rough measure of the memory that the plan itself takes.
  size_t weight = 0;
  // Not 0 if the one output only decides a shape or a branch of the plan that is wanted.
  int64_t probe_id = 0;
};

// Throws Error if a run would allocate more than `memory_limit` bytes (0: than the process may).
BoundPlan bind_plan(const Builder& builder, std::span<const Array> outputs,
                    const PlanOptions& options, size_t memory_limit = 0);

}  // namespace halcast
