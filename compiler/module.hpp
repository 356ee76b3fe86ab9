// The entry points of the optional module. Programs reach them through
// graph/session/compiler_module.hpp.
#pragma once

#include "runtime/catalogue.hpp"
#include "runtime/kernel.hpp"
#include "runtime/program.hpp"

namespace halcast {

// Halide's C++ interface changes with each major version.
inline constexpr int kHalideVersion = 21;

#pragma GCC visibility push(default)
extern "C" {

// These two keep their signatures in every version of halcast.
const char* halcast_module_version();
// The major version of the library that was loaded.
const char* halcast_halide_version();

// The code is never freed. Throws Error.
Kernel halcast_compile_kernel(const Program& program, Isa isa);
}
#pragma GCC visibility pop

}  // namespace halcast
