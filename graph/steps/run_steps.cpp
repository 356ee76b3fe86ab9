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

const std::shared_ptr<const Run::Datum>& Run::datum(ValueId id) const {
  if (id == kAbsent) fail(ErrorKind::Invalid, "an input or output has no value");
  if (!data_[id])
    fail(ErrorKind::Invalid, "value \"", executable_.graph_.values[id].name, "\" is not defined");
  return data_[id];
}

void Run::release(ValueId id) {
  if (data_[id].use_count() == 1) held_bytes_ -= data_[id]->bytes;
  data_[id].reset();
}

void Run::keep(ValueId id, std::shared_ptr<const Datum> value) {
  if (id == kAbsent) return;
  release(id);
  held_bytes_ += value->bytes;
  data_[id] = std::move(value);
}

void Run::run_step(const Step& step) {
  switch (step.kind) {
    case Step::Kind::Fused:
      for (size_t at = 0; auto& result : run_planned(step))
        keep(step.outputs[at++], std::move(result));
      break;
    case Step::Kind::Opaque: run_opaque(step); break;
    case Step::Kind::Control: run_if(step);
  }
  for (const ValueId id : step.released) release(id);
}

Run::Results Run::run_planned(const Step& step) {
  Arguments arguments;
  for (const ValueId id : step.inputs) arguments.push_back({&datum(id)->view, datum(id)->dtype});
  const StepCall call{executable_.context_, step, arguments, {}, false};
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
