#include "ort/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/passes/pipeline.hpp"
#include "halcast/parallel.hpp"
#include "runtime/memory.hpp"
#include "runtime/shape.hpp"

namespace halcast::ort {
namespace {

Graph simplified(Graph graph) {
  simplify(graph);
  return graph;
}

size_t bytes_in(const TensorView& view) { return element_count(view.shape) * size_of(view.dtype); }

bool overlap(const TensorView& a, const TensorView& b) {
  const auto start = [](const TensorView& view) { return reinterpret_cast<uintptr_t>(view.data); };
  return start(a) < start(b) ? start(b) - start(a) < bytes_in(a)
                             : start(a) - start(b) < bytes_in(b);
}

void* memory_for(Ort::KernelContext context, size_t output, const Dims& shape) {
  return context.GetOutput(output, shape.data(), shape.size()).GetTensorMutableRawData();
}

void run_on_session_threads(void* context, int count, Parallel::Task task, void* state) {
  auto share = [&](size_t index) { task(state, static_cast<int>(index)); };
  Ort::KernelContext(static_cast<OrtKernelContext*>(context))
      .ParallelFor([](void* work, size_t index) { (*static_cast<decltype(share)*>(work))(index); },
                   count, 0, &share);
}

}  // namespace

// ONNX Runtime does not tell how many threads a session has, so work is cut into a share for each
// core. A smaller pool takes several shares in turn.
FusedKernel::FusedKernel(FusedGraph fused, const PlanOptions& options)
    : OrtNodeComputeInfo{.ort_version_supported = ORT_API_VERSION},
      fallback_(fused.graph),
      executable_(simplified(std::move(fused.graph)), options),
      operands_(std::move(fused.operands)),
      shares_(thread_pool().threads) {
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return status_of([&] { static_cast<FusedKernel*>(self)->run(Ort::KernelContext(context)); });
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
}

void FusedKernel::run(Ort::KernelContext context) {
  std::vector<TensorView> inputs;
  inputs.reserve(operands_.size());
  for (const size_t operand : operands_) inputs.push_back(view_of(context.GetInput(operand)));
  try {
    run_own_kernels(context, inputs);
  } catch (const Error&) {
    const auto results = fallback_.run(inputs);
    if (!results) throw;
    for (size_t output = 0; output < results->size(); ++output) {
      const TensorView result = view_of((*results)[output]);
      std::copy_n(static_cast<const char*>(result.data), (*results)[output].GetTensorSizeInBytes(),
                  static_cast<char*>(memory_for(context, output, result.shape)));
    }
  }
}

void FusedKernel::run_own_kernels(Ort::KernelContext context,
                                  std::span<const TensorView> inputs) const {
  Call call;
  call.parallel = {shares_, run_on_session_threads, context.GetOrtKernelContext()};
  for (const TensorView& input : inputs) call.inputs.push_back(&input);
  // A caller may bind one buffer as an input and an output. That output is copied there last.
  std::vector<std::pair<Tensor, void*>> diverted;
  executable_.run(call, [&](size_t output, DType dtype, const Dims& shape) {
    void* const data = memory_for(context, output, shape);
    const TensorView view{data, dtype, shape};
    if (std::ranges::any_of(inputs, [&](const TensorView& in) { return overlap(in, view); })) {
      return diverted.emplace_back(Tensor(dtype, shape), data).first.data();
    }
    // ONNX Runtime's arena has small pages, which cost a large result a tenth of its speed.
    advise_huge_pages(data, bytes_in(view));
    return data;
  });
  for (const auto& [result, data] : diverted) std::memcpy(data, result.data(), result.bytes());
}

}  // namespace halcast::ort
