// From the terms of a general Builder to the prebuilt kernels that serve them at any extents.
#pragma once

#include <set>

#include "runtime/kernel_key.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast::standalone {

void add_needed_keys(const Builder& general, std::set<KernelKey>& keys);

}  // namespace halcast::standalone
