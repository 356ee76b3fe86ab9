// Stores that bypass the cache, for results too large to stay in it. They save reading each line
// before it is overwritten. Halide has no such store, so this one kernel is written in C++.
#pragma once

#include <cstdint>

#include "runtime/kernel.hpp"

namespace halcast {

#ifdef __x86_64__
inline constexpr bool kHasStreamingStores = true;
#else
inline constexpr bool kHasStreamingStores = false;
#endif

// A Kernel with the contract of KernelKind::CopyRows.
int stream_rows(const Operand* operands, int64_t rows, int64_t bytes, Fault* fault);

// Makes this thread's streamed stores visible before its later ones.
void finish_streaming();

}  // namespace halcast
