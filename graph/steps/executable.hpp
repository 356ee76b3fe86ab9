// A graph that is ready to run: its steps, and the plans that they have needed so far. It needs no
// pass, importer, thread pool or kernels but those that it is handed.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "graph/steps/lower.hpp"
#include "graph/steps/ports.hpp"
#include "halcast/parallel.hpp"
#include "halcast/session.hpp"
#include "runtime/memory.hpp"

namespace halcast {

// What one run is given, and what it is asked for.
struct Call {
  // By position in Ports::inputs. One that is null, or past the end, takes its default.
  SmallVector<const TensorView*, 16> inputs;
  // Positions in Ports::outputs; none means all of them.
  SmallVector<size_t, 8> outputs;
  Parallel parallel;
  Poll poll = nullptr;

  void feed(size_t position, const TensorView& view) {
    while (inputs.size() <= position) inputs.push_back(nullptr);
    inputs[position] = &view;
  }
};

// Safe for any number of threads at once.
class Executable {
 public:
  static constexpr size_t kPlansPerStep = 256;

  // A `memory_limit` of 0 means all that the process may hold.
  Executable(Graph graph, const PlanOptions& options, size_t memory_limit = 0);

  const Graph& graph() const { return graph_; }
  const Ports& ports() const { return ports_; }
  const Cut& cut() const { return cut_; }

  void run(const Call& call, const OutputAllocator& allocate) const;

 private:
  friend class Run;

  Graph graph_;
  Ports ports_;
  Cut cut_;
  std::vector<TensorView> defaults_;  // By position in Ports::inputs.
  // It is one step, and no input's elements decide a shape. Then a call that finds a plan is known
  // to have inputs that fit the ports, and they are not checked again.
  bool is_plain_;
  mutable KeptConstants constants_;
  StepContext context_;
  mutable ForkSafeMutex mutex_;
  // The results of needed_values, for the latest selections of outputs.
  mutable std::vector<std::pair<SmallVector<size_t, 8>, std::shared_ptr<const std::vector<bool>>>>
      needs_;
  mutable std::vector<PlanCache> plans_;  // By Step::id.
};

// One call, in two halves, so that the caller can make room for the outputs between them. Each
// function throws Error if the inputs do not fit the graph.
class Run {
 public:
  Run(const Executable& executable, const Call& call) : executable_(executable), call_(call) {}
  Run(const Run&) = delete;

  // Runs each step but the last, and finds the plan for that.
  void prepare();
  // The same if the graph is one step and has a plan for the call; and otherwise false.
  bool prepare_if_ready();
  // In place of those: shows each step that has a plan before it runs. The last is shown, and does
  // not run.
  void inspect(const std::function<void(const StepCall&)>& show);

  // Once it is prepared.
  const CachedPlan& plan() const { return *plan_; }
  // Whether `finish` takes a few microseconds, too few to be worth giving up a lock for.
  bool is_quick() const { return plan_->work <= cost::kShare; }
  // `outputs` has row-major memory for each of plan().outputs.
  void finish(std::span<void* const> outputs) const;

 private:
  using Arguments = SmallVector<Argument, 8>;

  // A value between two steps.
  struct Datum {
    TensorView view;
    DType dtype;
    Buffer memory = nullptr;
    size_t bytes = 0;
  };

  using Results = SmallVector<std::shared_ptr<Datum>, 4>;

  bool take_inputs();
  void check_data() const;
  void run_all_but_last();
  void find_needs();
  StepCall call_of(const Step& step, std::span<const Argument> arguments) const;
  StepCall last_call() const { return call_of(executable_.cut_.main.steps.back(), arguments_); }
  PlanLease plan_for(const StepCall& call, bool may_plan) const;
  void run_plan(const CachedPlan& plan, std::span<const Argument> arguments,
                std::span<void* const> outputs) const;

  const std::shared_ptr<const Datum>& datum(ValueId id);
  Argument argument(ValueId id) const;
  bool needs(ValueId id) const { return !needed_ || (*needed_)[id]; }
  void run_step(const Step& step);
  Results run_planned(const Step& step);
  void run_opaque(const Step& step);
  void run_if(const Step& step);
  void keep(ValueId id, std::shared_ptr<Datum> value);
  void release(ValueId id);

  const Executable& executable_;
  const Call& call_;
  const std::function<void(const StepCall&)>* show_ = nullptr;
  std::vector<std::shared_ptr<const Datum>> data_;   // By ValueId, if there are several steps.
  std::shared_ptr<const std::vector<bool>> needed_;  // Null if the call asks for every output.
  size_t held_bytes_ = 0;
  Arguments arguments_;  // Of the last step.
  PlanLease plan_;
};

}  // namespace halcast
