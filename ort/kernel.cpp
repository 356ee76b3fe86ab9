#include "ort/kernel.hpp"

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

void FusedKernel::run(Ort::KernelContext context) const {
  std::vector<TensorView> inputs;
  inputs.reserve(operands_.size());
  Call call;
  call.parallel = {shares_, run_on_session_threads, context.GetOrtKernelContext()};
  for (const size_t operand : operands_) {
    call.inputs.push_back(&inputs.emplace_back(view_of(context.GetInput(operand))));
  }
  executable_.run(call, [&](size_t output, DType dtype, const Dims& shape) {
    void* const data =
        context.GetOutput(output, shape.data(), shape.size()).GetTensorMutableRawData();
    // ONNX Runtime's arena has small pages, which cost a large result a tenth of its speed.
    advise_huge_pages(data, element_count(shape) * size_of(dtype));
    return data;
  });
}

}  // namespace halcast::ort
