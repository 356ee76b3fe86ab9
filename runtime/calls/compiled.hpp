// The call of a compiled kernel that computes a whole bundle within a tile.
#pragma once

#include <span>

#include "runtime/calls/bundles.hpp"
#include "runtime/calls/kernel_compiler.hpp"
#include "runtime/calls/primitives.hpp"

namespace halcast {

// `places` go by node: where the bundle's args are, and where its results should go and then are.
// False, with nothing written, if one prebuilt kernel does as well or the compiler has none.
bool write_bundle(TileWriter& writer, KernelCompiler& compiler, const Builder& builder,
                  const Region& region, const Bundle& bundle, std::span<Wish> places);

}  // namespace halcast
