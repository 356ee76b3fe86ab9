// Stores that bypass the cache, for results too large to stay in it. They save reading each line
// before it is overwritten. Halide has no such store, so this one kernel is written in C++.
#pragma once

#include "runtime/catalogue.hpp"

namespace halcast {

// A Kernel with the contract of KernelKind::CopyRows, or null if `isa` has no such store.
Kernel stream_kernel(Isa isa);

// Makes this thread's streamed stores visible before its later ones.
void finish_streaming();

}  // namespace halcast
