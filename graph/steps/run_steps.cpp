// Runs the steps before the last, and keeps the values that go between them.
#include <algorithm>
#include <utility>

#include "graph/ops/row.hpp"
#include "graph/steps/evaluate.hpp"
#include "graph/steps/executable.hpp"

namespace halcast {
namespace {

bool truth_of(const TensorView& condition, DType dtype) {
  if (dtype != DType::Bool) fail(ErrorKind::Type, "input 0 is ", dtype, " but must be bool");
  if (element_count(condition.shape) != 1) {
    fail(ErrorKind::Shape, "input 0 must be a scalar but has shape ", condition.shape);
  }
  return *static_cast<const uint8_t*>(condition.data) != 0;
}

}  // namespace

const std::shared_ptr<const Run::Datum>& Run::datum(ValueId id) {
  if (id == kAbsent) fail(ErrorKind::Invalid, "an input or output has no value");
  if (data_[id]) return data_[id];
  const Tensor* const constant = executable_.graph_.constant(id);
  if (constant == nullptr) throw undefined(executable_.graph_, id);
  return data_[id] = std::make_shared<Datum>(constant->view(), constant->dtype());
}

// If a node needs one that is missing, lowering says so.
Argument Run::argument(ValueId id) const {
  return data_[id] && needs(id) ? Argument{&data_[id]->view, data_[id]->dtype} : Argument{};
}

void Run::release(ValueId id) {
  if (data_[id].use_count() == 1) held_bytes_ -= data_[id]->bytes;
  data_[id].reset();
}

void Run::keep(ValueId id, std::shared_ptr<Datum> value) {
  if (id == kAbsent) return;
  release(id);
  // The model's own constants do not count towards the memory limit.
  if (executable_.cut_.roles.is_constant(id)) value->bytes = 0;
  held_bytes_ += value->bytes;
  data_[id] = std::move(value);
}

void Run::run_step(const Step& step) {
  if (step.kind == Step::Kind::Fused) {
    ValueIds outputs;
    std::ranges::copy_if(step.outputs, std::back_inserter(outputs),
                         [&](ValueId id) { return needs(id); });
    Results results = outputs.empty() ? Results() : run_planned(step);
    for (size_t at = 0; at < outputs.size(); ++at) keep(outputs[at], std::move(results[at]));
  } else if (needs(first_output(*step.nodes[0]))) {
    step.kind == Step::Kind::Opaque ? run_opaque(step) : run_if(step);
  }
  for (const ValueId id : step.released) release(id);
}

Run::Results Run::run_planned(const Step& step) {
  Arguments arguments;
  for (const ValueId id : step.inputs) arguments.push_back(argument(id));
  const StepCall call = call_of(step, arguments);
  if (show_ != nullptr) (*show_)(call);
  const PlanLease plan = plan_for(call, /*may_plan=*/true);
  Results results;
  SmallVector<void*, 8> outputs;
  for (const auto& [dtype, shape, bytes] : plan->outputs) {
    const auto own_dtype = static_cast<DType>(plan->extras[results.size()].now());
    Buffer memory = allocate(bytes.now());
    const TensorView view{outputs.emplace_back(memory.get()), dtype, now(shape)};
    results.push_back(std::make_shared<Datum>(view, own_dtype, std::move(memory), bytes.now()));
  }
  run_plan(*plan, arguments, outputs);
  return results;
}

void Run::run_opaque(const Step& step) {
  const Node& node = *step.nodes[0];
  const Results operands = run_planned(step);
  SmallVector<TensorView, 4> views;
  size_t operand_bytes = 0;
  for (const auto& operand : operands) {
    views.push_back(operand->view);
    operand_bytes += operand->bytes;
  }
  Results results;  // They outlive the call, even those that nothing reads.
  const ops::OpaqueCall call{
      views, [&](DType dtype, const Dims& shape) {
        const size_t bytes = element_count(shape) * size_of(dtype);
        Footprint(held_bytes_ + operand_bytes, executable_.context_.memory_limit)
            .add_result(dtype, sizes_of(shape), bytes);
        Buffer memory = allocate(bytes);
        const TensorView view{memory.get(), dtype, shape};
        results.push_back(std::make_shared<Datum>(view, dtype, std::move(memory), bytes));
        keep(node.output(results.size() - 1), results.back());
        return view.data;
      }};
  try {
    std::get<ops::OpaqueOp>(ops::find_row(node)->lower).run(call);
  } catch (const Error& error) {
    throw with_name(node, error);
  }
}

void Run::run_if(const Step& step) {
  const Node& node = *step.nodes[0];
  const Block* block = nullptr;
  try {
    const Datum& condition = *datum(node.input(0));
    block = &branch_of(node, truth_of(condition.view, condition.dtype));
  } catch (const Error& error) {
    throw with_name(node, error);
  }
  const Sequence& branch = *std::ranges::find(step.branches, block, &Sequence::block);
  for (const Step& inner : branch.steps) run_step(inner);
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    if (node.outputs[at] != kAbsent) data_[node.outputs[at]] = datum(block->outputs[at].value);
  }
  for (const ValueId id : branch.results) release(id);
}

}  // namespace halcast
