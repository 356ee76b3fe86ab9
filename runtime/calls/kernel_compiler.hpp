// A source of kernels for whole chains of ops.
#pragma once

#include "runtime/kernel.hpp"
#include "runtime/program.hpp"

namespace halcast {

class KernelCompiler {
 public:
  virtual ~KernelCompiler() = default;
  // Null if there is none to be had. A kernel stays valid for the life of the process.
  virtual Kernel compile(const Program& program) = 0;
};

}  // namespace halcast
