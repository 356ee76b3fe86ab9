// What ONNX Runtime calls to run one fused node.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/steps/executable.hpp"
#include "ort/api.hpp"
#include "ort/convert.hpp"
#include "ort/fallback.hpp"

namespace halcast::ort {

// Safe for any number of runs at once.
class FusedKernel : public OrtNodeComputeInfo {
 public:
  FusedKernel(FusedGraph fused, const PlanOptions& options);

 private:
  void run(Ort::KernelContext context);
  void run_own_kernels(Ort::KernelContext context, std::span<const TensorView> inputs) const;

  Fallback fallback_;
  Executable executable_;
  std::vector<size_t> operands_;
  int shares_;
};

}  // namespace halcast::ort
