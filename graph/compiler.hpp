// Loads the optional module that compiles kernels in the process.
#pragma once

#include "runtime/plan/plan.hpp"

namespace halcast {

// The process's one compiler, for the default instruction set. Throws Error if there is none.
KernelCompiler& default_compiler();

}  // namespace halcast
