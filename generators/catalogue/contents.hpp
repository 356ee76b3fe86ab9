// Which kernels are prebuilt, and what each key means.
#pragma once

#include <set>
#include <string>

#include "generators/compile.hpp"
#include "runtime/kernel_key.hpp"

namespace halcast::gen {

// The keys that `ops` on `dtypes` need, with those that any plan may: copies, gathers and casts.
std::set<KernelKey> catalogue_keys(const std::set<Op>& ops, DTypeSet dtypes);

// Those of one op alone.
std::set<KernelKey> op_keys(Op op, DTypeSet dtypes);

// Such as halcast_avx2_add_float32_1.
std::string symbol_of(KernelKey key, Isa isa);

KernelDefinition define_kernel(KernelKey key, Isa isa);

}  // namespace halcast::gen
