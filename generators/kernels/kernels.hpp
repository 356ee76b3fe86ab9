// The generators, for programs that run them without a command line. Each is also registered under
// the name of its function here: see docs/generators.md.
#pragma once

#include "generators/compile.hpp"
#include "runtime/kernel_key.hpp"
#include "runtime/program.hpp"

namespace halcast::gen {

ModuleBuilder map(const Program& program);
ModuleBuilder reduce(const Program& program);
ModuleBuilder gather(int element_size, GatherForm form);
ModuleBuilder count();

// The column strides of a copy's source and target.
enum class CopyForm : uint8_t {
  Rows,  // Both dense.
  Fill,  // Uniform to dense.
  Any,
};

ModuleBuilder copy(int element_size, CopyForm form);
ModuleBuilder interleave(int element_size, int columns);
ModuleBuilder transpose(int element_size);

inline ModuleBuilder generator_of(const Program& program) {
  return program.reduce ? reduce(program) : map(program);
}

inline KernelDefinition define_kernel(std::string symbol, const Program& program) {
  return {std::move(symbol), generator_of(program)};
}

}  // namespace halcast::gen
