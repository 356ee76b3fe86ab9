// What ONNX Runtime calls to run one fused node.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/executable.hpp"
#include "ort/api.hpp"
#include "ort/convert.hpp"

namespace halcast::ort {

// Safe for any number of runs at once.
class FusedKernel : public OrtNodeComputeInfo {
 public:
  FusedKernel(FusedGraph fused, const PlanOptions& options);

 private:
  void run(Ort::KernelContext context) const;

  Executable executable_;
  std::vector<size_t> operands_;
  int shares_;
};

}  // namespace halcast::ort
