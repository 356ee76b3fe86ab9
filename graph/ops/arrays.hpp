// Small compositions of array operations that several families of ops share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/terms/array.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/statistics.hpp"

namespace halcast::ops {

// The number of elements in the axes from `first` up to `last`.
Size count_between(const Array& x, size_t first, size_t last);

Sizes with_extent(Sizes shape, size_t axis, Size extent);
Array unsqueeze(const Array& x, size_t axis);

// With trailing axes of 1, so that against an array of `rank` its first axis falls on `axis`.
Array align_at(const Array& x, size_t axis, size_t rank);

Array tile(const Array& x, SizeList repeats);
Array clamp(const Array& x, double low, double high);

// These keep the reduced axes.
inline Array sum(const Array& x, Ints axes) { return reduce(Op::Add, x, axes, true); }
inline Array largest(const Array& x, Ints axes) { return reduce(Op::Max, x, axes, true); }
// log(sum(exp(x))) for rows whose largest element is 0.
Array log_sum_exp_below_zero(const Array& x, Ints axes);

// Checks. `what` names the operand as ONNX does.
void require_rank(std::string_view what, const Array& x, size_t least, size_t most = kMaxRank);
void require_shape(std::string_view what, const Array& x, const Sizes& shape);
void require_broadcast_to(std::string_view what, const Array& x, const Sizes& shape);

}  // namespace halcast::ops
