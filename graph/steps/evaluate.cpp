#include "graph/steps/evaluate.hpp"

#include <algorithm>
#include <stdexcept>

#include "graph/ops/row.hpp"
#include "runtime/memory.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/run/run.hpp"
#include "runtime/sizes/tape.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast {

void Footprint::add(size_t bytes, const auto& describe) {
  bytes_ += std::min(bytes, SIZE_MAX - bytes_);
  if (limit_ != 0 && bytes_ > limit_) {
    fail(ErrorKind::Memory, describe(), " needs ", bytes_, " bytes, but the memory limit is ",
         limit_);
  }
  if (bytes_ > kSureToFit && bytes_ > memory_capacity()) {
    fail(ErrorKind::Memory, describe(), " needs ", bytes_,
         " bytes, but this process may hold only ", memory_capacity(), " in memory");
  }
}

void Footprint::add_result(DType dtype, SizeList shape, size_t bytes) {
  add(bytes, [&] { return text_of("a run with the result ", dtype, shape); });
}

void Footprint::add_workspace(size_t bytes) {
  add(bytes, [] { return "a run, with its intermediate values,"; });
  note_run_footprint(bytes_);
}

namespace {

std::vector<Tensor> evaluate_all(std::span<const Array> arrays, PlanOptions options,
                                 size_t memory_limit = 0, const Parallel& parallel = {},
                                 Poll poll = nullptr) {
  if (arrays.empty()) return {};
  const Builder& builder = *arrays[0].builder;
  Footprint footprint(0, memory_limit);
  SmallVector<PlanOutput, 2> targets;
  for (const Array& array : arrays) {
    if (builder.term(array.term).varies) Tape::pin_all();
    footprint.add_result(array.dtype, array.shape, array.size().now() * size_of(array.dtype));
    targets.push_back({array});
  }
  options.compiler = nullptr;  // What runs once is not worth compiling.
  const Plan plan = make_plan(builder, targets, options);
  footprint.add_workspace(plan.workspace_bytes.now());
  std::vector<Tensor> tensors;
  SmallVector<void*, 2> addresses;
  for (const Array& array : arrays) {
    addresses.push_back(tensors.emplace_back(array.dtype, now(array.shape)).data());
  }
  run(plan, {}, addresses, parallel, poll);
  return tensors;
}

// Whether rounding leaves each element of a held array as it is.
bool rounds_exactly(const Array& held, const PlanOptions& options) {
  const Array kept = equal(rounded(held), held) | is_nan(held);
  const Array all = reduce(Op::Min, reshape(kept, {kept.size()}), Dims{0}, false);
  return evaluate(all, options).elements<bool>()[0];
}

}  // namespace

Tensor evaluate(const Array& array, const PlanOptions& options, size_t memory_limit,
                const Parallel& parallel, Poll poll) {
  if (array.builder->is_fed(array))
    throw std::logic_error("an op reads an input that its row does not list");
  return evaluate_all({&array, 1}, options, memory_limit, parallel, poll)[0];
}

std::optional<std::vector<Tensor>> evaluate_node(
    const Graph& graph, const Node& node, std::span<const Tensor* const> inputs, bool may_round,
    const std::function<bool(std::span<const Array>)>& accept) {
  const PlanOptions options;
  Builder builder(options.machine);
  Arrays arrays;
  for (const Tensor* input : inputs) {
    arrays.push_back(input != nullptr ? builder.constant(*input) : Array{});
  }
  const Evaluator evaluator = [&](const Array& array) { return evaluate(array, options); };
  Arrays outputs = ops::lower({graph, node, builder, arrays, evaluator});
  if (!accept(outputs)) return std::nullopt;
  for (Array& output : outputs) {
    if (is_held(output) && !may_round && !rounds_exactly(output, options)) return std::nullopt;
    output = rounded(output);
  }
  return evaluate_all(outputs, options);
}

}  // namespace halcast
