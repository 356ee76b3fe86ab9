// Turns generators into machine code that has halcast's own calling convention
// (runtime/kernel.hpp).
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "runtime/catalogue.hpp"
#include "runtime/kernel.hpp"

namespace Halide {  // NOLINT(readability-identifier-naming)
class GeneratorContext;
class Module;
}  // namespace Halide

namespace halcast::gen {

// Runs one generator. Its arguments stand for those of a Kernel as follows.
//
//   each buffer in turn                  an Operand, with dimensions (row) or (column, row)
//   address, row_stride, column_stride   the fields of the first Operand
//   columns, fault                       the Kernel's arguments of those names
using ModuleBuilder = std::function<Halide::Module(const Halide::GeneratorContext&)>;

struct KernelDefinition {
  std::string symbol;
  ModuleBuilder build;
};

// The object needs no symbol from outside libc and libm.
void compile_to_file(std::span<const KernelDefinition> kernels, Isa isa,
                     const std::filesystem::path& path);

struct LoadedKernel {
  Kernel kernel;
  std::shared_ptr<void> code;  // `kernel` is valid while this lives.
};

// Compiles into this process. The CPU must support `isa`.
LoadedKernel compile_and_load(const KernelDefinition& definition, Isa isa);

}  // namespace halcast::gen
