#include "halcast/session.hpp"

#include <utility>

#include "graph/ops/support.hpp"
#include "graph/passes/pipeline.hpp"
#include "graph/steps/executable.hpp"
#include "runtime/catalogue.hpp"

namespace halcast {
namespace {

std::unique_ptr<const Executable> prepare(Graph graph, const SessionOptions& options) {
  check_supported(graph);
  const PlanOptions plan_options{&default_catalogue(), options.compiler, options.fuse};
  if (options.rewrite) simplify(graph);
  return std::make_unique<Executable>(std::move(graph), plan_options, options.memory_limit);
}

Call call_with(std::span<const TensorView> inputs, const Parallel& parallel) {
  Call call;
  call.parallel = parallel;
  for (const TensorView& input : inputs) call.inputs.push_back(&input);
  return call;
}

std::vector<Tensor> run_into_tensors(const Executable& executable, const Call& call) {
  std::vector<Tensor> results;
  results.reserve(call.outputs.empty() ? executable.ports().outputs().size() : call.outputs.size());
  executable.run(call, [&](size_t, DType dtype, const Dims& shape) {
    return results.emplace_back(dtype, shape).data();
  });
  return results;
}

}  // namespace

Session::Session(Graph graph, const SessionOptions& options)
    : executable_(prepare(std::move(graph), options)),
      parallel_(options.parallel ? *options.parallel : thread_pool(options.threads)) {}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

std::span<const TensorInfo> Session::inputs() const {
  return executable_->ports().inputs().first(executable_->ports().required());
}

std::span<const TensorInfo> Session::optional_inputs() const {
  return executable_->ports().inputs().subspan(executable_->ports().required());
}

std::span<const TensorInfo> Session::outputs() const { return executable_->ports().outputs(); }

std::vector<Tensor> Session::run(const std::vector<Feed>& feeds,
                                 const std::vector<std::string_view>& names) const {
  const Ports& ports = executable_->ports();
  Call call = call_with({}, parallel_);
  for (const Feed& feed : feeds) call.feed(ports.input_position(feed.name), feed.tensor);
  for (const std::string_view name : names) call.outputs.push_back(ports.output_position(name));
  return run_into_tensors(*executable_, call);
}

std::vector<Tensor> Session::run(std::span<const TensorView> inputs) const {
  return run_into_tensors(*executable_, call_with(inputs, parallel_));
}

void Session::run(std::span<const TensorView> inputs, const OutputAllocator& allocate) const {
  executable_->run(call_with(inputs, parallel_), allocate);
}

}  // namespace halcast
