// Reductions that are compositions of the plain ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/terms/array.hpp"

namespace halcast {

// 0, 1, ... count-1 along `axis` of `rank`, as int32 if that holds `count`: twice the lanes.
Array positions(Builder& builder, Size count, size_t axis = 0, size_t rank = 1);

// That of integers is truncated, and does not overflow.
Array mean(const Array& x, Ints axes, bool keep_dims = true);

// The first or last position, as int64, that holds the Min or Max. A NaN is both, as in NumPy.
Array arg_extremum(Op op, const Array& x, int64_t axis, bool keep_dims, bool last = false);

}  // namespace halcast
