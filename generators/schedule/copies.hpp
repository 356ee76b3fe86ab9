// The kernels that move elements without looking at them.
#pragma once

#include "generators/compile.hpp"
#include "runtime/kernel_key.hpp"

namespace halcast::gen {

// For the kinds from CopyRows on.
void emit_copy(KernelKey key, const KernelArguments& arguments);

}  // namespace halcast::gen
