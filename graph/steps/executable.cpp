// A plan is keyed on the layouts of the inputs. Where fed data decides a shape or a branch, that
// key leads to a probe instead: a small plan that computes the deciding value. The probe's id and
// its result are then the next key, and so on until a key leads to the plan itself.
#include "graph/steps/executable.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "graph/ops/lower.hpp"
#include "runtime/fail.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {
namespace {

constexpr int64_t kNotFed = -1;

// Starts with a count, which is never negative as a probe's id is.
void write_first_key(const Call& call, PlanKey& key) {
  key.push_back(std::ssize(call.outputs));
  for (const size_t output : call.outputs) key.push_back(static_cast<int64_t>(output));
  for (const TensorView* input : call.inputs) {
    input != nullptr ? append_layout(key, *input) : key.push_back(kNotFed);
  }
}

int64_t new_probe_id() {
  static constinit std::atomic<int64_t> last = 0;
  return --last;
}

// In the graph's order. A call's positions are the plan's slots.
std::vector<Array> input_arrays(Builder& builder, const Graph& graph, const Ports& ports,
                                const Call& call) {
  std::vector<Array> arrays(graph.inputs.size());
  for (size_t position = 0; position < arrays.size(); ++position) {
    const size_t at = ports.graph_input(position);
    const TensorView* const feed = position < call.inputs.size() ? call.inputs[position] : nullptr;
    const Array array = feed != nullptr ? builder.input(static_cast<int>(position), feed->dtype,
                                                        feed->shape, feed->strides)
                                        : builder.constant(*graph.inputs[at].default_value);
    arrays[at] = cast(array, ports.inputs()[position].dtype);
  }
  return arrays;
}

std::vector<Array> select(std::vector<Array> outputs, std::span<const size_t> positions) {
  if (positions.empty()) return outputs;
  std::vector<Array> selected;
  for (const size_t position : positions) selected.push_back(outputs.at(position));
  return selected;
}

}  // namespace

Executable::Executable(Graph graph, const PlanOptions& options, size_t memory_limit)
    : graph_(std::move(graph)), ports_(graph_), options_(options), memory_limit_(memory_limit) {}

SharedPlan Executable::plan(const Call& call) const {
  SharedPlan bound = look_up(call, false);
  if (!bound) bound = make(call);
  return bound;
}

SharedPlan Executable::look_up(const Call& call, bool quick_only) const try {
  PlanKey key;
  write_first_key(call, key);
  SharedPlan bound = cache_.find(key);
  while (bound && bound->probe_id != 0) {
    if (quick_only && !bound->quick) return nullptr;
    run_probe(*bound, call, key);
    bound = cache_.find(key);
  }
  return bound;
} catch (const FaultError& fault) {
  throw name_fault(graph_, fault);
}

SharedPlan Executable::make(const Call& call) const {
  PlanKey key;
  Builder builder;
  const std::vector<Array> outputs = lower(builder, call, key, nullptr);
  return cache_.insert(key, bind_plan(builder, outputs, options_, memory_limit_));
}

std::vector<Array> Executable::lower(Builder& builder, const Call& call,
                                     std::vector<Array>& values) const {
  PlanKey key;
  return lower(builder, call, key, &values);
}

// Only a call that passed the checks here has its key in the cache, so a hit needs none.
std::vector<Array> Executable::lower(Builder& builder, const Call& call, PlanKey& key,
                                     std::vector<Array>* values) const {
  ports_.check(call.inputs);
  write_first_key(call, key);
  const Evaluator evaluate = [&](const Array& array) {
    if (!builder.is_fed(array)) return evaluate_constant(array, options_, memory_limit_);
    SharedPlan probe = cache_.find(key);
    if (!probe) {
      BoundPlan made = bind_plan(builder, {&array, 1}, options_, memory_limit_);
      made.probe_id = new_probe_id();
      probe = cache_.insert(key, std::move(made));
    }
    const void* const elements = run_probe(*probe, call, key);
    Tensor value(array.dtype, array.shape);
    std::memcpy(value.data(), elements, value.bytes());
    return value;
  };
  const std::vector<Array> inputs = input_arrays(builder, graph_, ports_, call);
  return select(lower_graph(builder, graph_, inputs, evaluate, values), call.outputs);
}

const void* Executable::run_probe(const BoundPlan& probe, const Call& call, PlanKey& key) const {
  key.clear();
  key.push_back(probe.probe_id);
  key.resize(1 + (probe.outputs[0].bytes + sizeof(int64_t) - 1) / sizeof(int64_t));
  void* const result = key.data() + 1;
  run_plan(probe.plan, call, {&result, 1});
  return result;
}

void Executable::run_plan(const Plan& plan, const Call& call,
                          std::span<void* const> outputs) const {
  SmallVector<const void*, 16> inputs;
  for (const TensorView* input : call.inputs) {
    if (input != nullptr && input->data == nullptr && element_count(input->shape) > 0) {
      fail(ErrorKind::Invalid, "input \"", ports_.inputs()[inputs.size()].name, "\" has no data");
    }
    inputs.push_back(input != nullptr ? input->data : nullptr);
  }
  halcast::run(plan, inputs, outputs, call.parallel);
}

void Executable::run(const BoundPlan& bound, const Call& call, std::span<void* const> outputs) const
    try {
  run_plan(bound.plan, call, outputs);
} catch (const FaultError& fault) {
  throw name_fault(graph_, fault);
}

void Executable::run(const Call& call, const OutputAllocator& allocate) const {
  const SharedPlan bound = plan(call);
  SmallVector<void*, 8> outputs;
  for (const auto& [dtype, shape, bytes] : bound->outputs) {
    outputs.push_back(allocate(outputs.size(), dtype, shape));
    if (outputs.back() == nullptr && bytes > 0) {
      fail(ErrorKind::Memory, "the allocator gave no memory for output ", outputs.size() - 1, ", ",
           dtype, shape);
    }
  }
  run(*bound, call, outputs);
}

}  // namespace halcast
