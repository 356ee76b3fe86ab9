#include "graph/steps/executable.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "graph/steps/evaluate.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

constexpr size_t kMostKeptBytes = size_t{1} << 30;

ValueIds input_values(const Graph& graph, const Ports& ports) {
  ValueIds values;
  for (size_t at = 0; at < ports.inputs().size(); ++at) {
    values.push_back(graph.inputs[ports.graph_input(at)].value);
  }
  return values;
}

// Faults are named here, where the graph is known.
auto naming_faults(const Graph& graph, const auto& work) try {
  return work();
} catch (const FaultError& fault) {
  throw name_fault(graph, fault);
}

}  // namespace

Executable::Executable(Graph graph, const PlanOptions& options, size_t memory_limit)
    : graph_(std::move(graph)),
      ports_(graph_),
      cut_(graph_, input_values(graph_, ports_)),
      is_plain_(cut_.main.steps.size() == 1),
      constants_(memory_limit == 0 ? kMostKeptBytes : std::min(memory_limit, kMostKeptBytes)),
      context_{graph_, cut_, options, memory_limit, constants_} {
  for (size_t at = 0; at < ports_.inputs().size(); ++at) {
    const Port& port = graph_.inputs[ports_.graph_input(at)];
    defaults_.push_back(port.default_value ? port.default_value->view() : TensorView());
  }
  const Step& last = cut_.main.steps.back();
  is_plain_ &= !last.reads_numbers && last.inputs.size() == defaults_.size();
  while (plans_.size() < cut_.planned_steps) plans_.emplace_back(kPlansPerStep);
}

void Executable::run(const Call& call, const OutputAllocator& allocate) const {
  Run run(*this, call);
  run.prepare();
  SmallVector<void*, 8> outputs;
  for (const auto& [dtype, shape, bytes] : run.plan().outputs) {
    outputs.push_back(allocate(outputs.size(), dtype, now(shape)));
    if (outputs.back() == nullptr && bytes.now() > 0) {
      fail(ErrorKind::Memory, "the allocator gave no memory for output ", outputs.size() - 1, ", ",
           dtype, shape);
    }
  }
  run.finish(outputs);
}

// False if there are too many, or one is missing.
bool Run::take_inputs() {
  const std::span<const TensorInfo> infos = executable_.ports_.inputs();
  arguments_.clear();
  for (size_t at = 0; at < infos.size(); ++at) {
    const TensorView* const fed = at < call_.inputs.size() ? call_.inputs[at] : nullptr;
    if (fed == nullptr && at < executable_.ports_.required()) return false;
    arguments_.push_back({fed != nullptr ? fed : &executable_.defaults_[at], infos[at].dtype});
  }
  return call_.inputs.size() <= infos.size();
}

void Run::check_data() const {
  for (size_t at = 0; at < call_.inputs.size(); ++at) {
    const TensorView* const input = call_.inputs[at];
    if (input != nullptr && input->data == nullptr && element_count(input->shape) > 0) {
      fail(ErrorKind::Invalid, "input \"", executable_.ports_.inputs()[at].name, "\" has no data");
    }
  }
}

void Run::find_needs() {
  constexpr size_t kMaxSelections = 64;
  if (call_.outputs.empty()) return;
  auto& known = executable_.needs_;
  const std::lock_guard lock(executable_.mutex_);
  for (const auto& [selection, needed] : known) {
    if (selection == call_.outputs) needed_ = needed;
  }
  if (needed_) return;
  needed_ = std::make_shared<std::vector<bool>>(needed_values(executable_.graph_, call_.outputs));
  if (known.size() == kMaxSelections) known.erase(known.begin());
  known.emplace_back(call_.outputs, needed_);
}

StepCall Run::call_of(const Step& step, std::span<const Argument> arguments) const {
  const bool is_last = &step == &executable_.cut_.main.steps.back();
  return {executable_.context_, step,    arguments,      call_.outputs,
          needed_.get(),        is_last, call_.parallel, call_.poll};
}

bool Run::prepare_if_ready() {
  if (executable_.cut_.main.steps.size() > 1 || !take_inputs()) return false;
  if (!executable_.is_plain_) run_all_but_last();
  plan_ = plan_for(last_call(), /*may_plan=*/false);
  return plan_ != nullptr;
}

void Run::prepare() {
  if (executable_.is_plain_ && prepare_if_ready()) return;
  naming_faults(executable_.graph_, [&] {
    run_all_but_last();
    plan_ = plan_for(last_call(), /*may_plan=*/true);
  });
}

void Run::inspect(const std::function<void(const StepCall&)>& show) {
  show_ = &show;
  naming_faults(executable_.graph_, [&] {
    run_all_but_last();
    show(last_call());
  });
}

void Run::finish(std::span<void* const> outputs) const {
  check_data();
  naming_faults(executable_.graph_, [&] { run_plan(*plan_, arguments_, outputs); });
}

// Puts the last step's arguments in arguments_.
void Run::run_all_but_last() {
  executable_.ports_.check(call_.inputs);
  take_inputs();
  find_needs();
  if (executable_.is_plain_) return;
  check_data();
  const std::vector<Step>& steps = executable_.cut_.main.steps;
  const ValueIds& last_inputs = steps.back().inputs;
  if (last_inputs.size() == arguments_.size() && steps.size() == 1) return;
  data_.resize(executable_.graph_.values.size());
  for (size_t at = 0; at < arguments_.size(); ++at) {
    data_[last_inputs[at]] = std::make_shared<Datum>(*arguments_[at].view, arguments_[at].dtype);
  }
  for (const Step& step : std::span(steps).first(steps.size() - 1)) run_step(step);
  for (const ValueId id : std::span(last_inputs).subspan(arguments_.size())) {
    arguments_.push_back(argument(id));
  }
}

PlanLease Run::plan_for(const StepCall& call, bool may_plan) const {
  const PlanKey key = call.key();
  PlanCache& cache = executable_.plans_[call.step.id];
  std::unique_lock lock(executable_.mutex_);
  PlanLease plan = cache.find(key);
  lock.unlock();
  if (!plan) {
    if (!may_plan) return nullptr;
    if (call_.poll != nullptr) call_.poll();
    std::unique_ptr<CachedPlan> made = call.make_plan(key);
    lock.lock();
    plan = cache.insert(std::move(made));
    lock.unlock();
  }
  const size_t limit = executable_.context_.memory_limit;
  if (limit == 0 && plan->bytes + static_cast<double>(held_bytes_) <= Footprint::kSureToFit)
    return plan;
  Footprint footprint(held_bytes_, limit);
  for (const auto& [dtype, shape, bytes] : plan->outputs)
    footprint.add_result(dtype, shape, bytes.now());
  footprint.add_workspace(plan->plan.workspace_bytes.now());
  return plan;
}

void Run::run_plan(const CachedPlan& plan, std::span<const Argument> arguments,
                   std::span<void* const> outputs) const {
  SmallVector<const void*, 16> inputs;
  for (const Argument& argument : arguments)
    inputs.push_back(argument.view != nullptr ? argument.view->data : nullptr);
  halcast::run(plan.plan, inputs, outputs, call_.parallel, call_.poll);
}

}  // namespace halcast
