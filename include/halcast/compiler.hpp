// Kernels that are generated in the process, for SessionOptions::compiler.
#pragma once

#include <cstddef>

namespace halcast {

class KernelCompiler;

// The process's one compiler. The first call loads the optional module and Halide, or throws an
// Error that says how to get them.
KernelCompiler& default_compiler();

// How many kernels it has compiled.
size_t compiled_kernel_count();

}  // namespace halcast
