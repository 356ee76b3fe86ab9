// Turns the definition of a kernel into machine code.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "generators/exact.hpp"
#include "runtime/kernel.hpp"

namespace halcast::gen {

// The arguments of a Kernel, as Int64 scalars.
struct KernelArguments {
  Value operands;
  Value rows;
  Value columns;
  Value fault;
};

struct KernelDefinition {
  std::string symbol;
  std::function<void(const KernelArguments&)> emit;
};

// The object needs no symbol from outside libc and libm. A path that ends in .s or .ll gets
// assembly or LLVM's IR instead.
void compile_to_file(std::span<const KernelDefinition> kernels, Isa isa,
                     const std::filesystem::path& path);

struct LoadedKernel {
  Kernel kernel;
  std::shared_ptr<void> code;  // `kernel` is valid while this lives.
};

// Compiles into this process. The CPU must support `isa`.
LoadedKernel compile_and_load(const KernelDefinition& definition, Isa isa);

}  // namespace halcast::gen
