// Lowering: the nodes of a fused step, at any opset, as operations on lazy arrays.
#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/steps/cut.hpp"
#include "graph/steps/kept_constants.hpp"
#include "runtime/plan/plan_cache.hpp"
#include "runtime/run/run.hpp"

namespace halcast {

// A value that a step is given. Its memory may have another dtype than it has: float32 for a 16-bit
// float that is held, or whatever a caller fed that converts without loss.
struct Argument {
  const TensorView* view;  // Null if the call does not need the value.
  DType dtype;
};

// What all the steps of a graph share.
struct StepContext {
  const Graph& graph;
  const Cut& cut;
  PlanOptions options;
  size_t memory_limit;
  KeptConstants& constants;
};

// One run of a step that has a plan: a fused one, or the operands of an opaque one.
struct StepCall {
  const StepContext& context;
  const Step& step;
  std::span<const Argument> arguments;  // For step.inputs.
  std::span<const size_t> selection;    // Places in the graph's outputs; none means all of them.
  const std::vector<bool>* needed;      // By ValueId, for that selection. Null means every value.
  bool is_last;                         // Its outputs are the graph's, and so are rounded.
  const Parallel& parallel;
  Poll poll;

  bool needs(ValueId id) const { return needed == nullptr || (*needed)[id]; }
  PlanKey key() const;
  std::unique_ptr<CachedPlan> make_plan(const PlanKey& key) const;
};

// The terms of a step. While it lives, this thread's Sizes are recorded on its tape. Errors name
// their node.
struct LoweredStep {
  // See Builder for `general`.
  explicit LoweredStep(const StepCall& call, bool general = false)
      : LoweredStep(call, call.key(), general) {}
  LoweredStep(const StepCall& call, const PlanKey& key, bool general);

  Tape tape;
  Builder builder;
  std::unordered_map<ValueId, Array> values;
  std::vector<PlanOutput> outputs;  // A 16-bit float that is held is one of float32 here.
  std::vector<Size> dtypes;         // What the outputs are to their readers.
};

// The branch of an If for a value of its condition.
const Block& branch_of(const Node& node, bool condition);

Error undefined(const Graph& graph, ValueId id);
Error with_name(const Node& node, const Error& error);
// A fault in the terms of a step, with its node's name in front.
Error name_fault(const Graph& graph, const FaultError& fault);

}  // namespace halcast
