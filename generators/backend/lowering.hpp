// What happens to a pipeline after Halide has lowered it.
#pragma once

#include <Halide.h>

#include <string>

#include "generators/compile.hpp"

namespace halcast::gen {

// Adds the one pass, which expands the markers.
void expand_markers_in(Halide::Pipeline& pipeline, const Halide::Target& target);

// Adds `pipeline` to `module` with the arguments of a Kernel. Filling in a halide_buffer_t is slow
// for a tile of a few hundred elements, and its strides have 32 bits. Needs: pipelines that take
// buffers as addresses and 64-bit strides.
void append_kernel(Halide::Module& module, const std::string& symbol,
                   const Halide::Module& pipeline);

// Loads the one kernel of a module whose target has the JIT feature.
LoadedKernel load_kernel(const Halide::Module& module);

}  // namespace halcast::gen
