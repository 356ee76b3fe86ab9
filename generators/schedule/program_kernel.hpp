// The kernel for any Program.
#pragma once

#include <string>

#include "generators/compile.hpp"
#include "runtime/program.hpp"

namespace halcast::gen {

KernelDefinition define_kernel(std::string symbol, Program program);

// Compiles a Program into this process.
inline LoadedKernel compile_and_load(const Program& program, Isa isa) {
  return compile_and_load(define_kernel("halcast_compiled", program), isa);
}

}  // namespace halcast::gen
