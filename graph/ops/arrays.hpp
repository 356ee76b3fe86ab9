// Small compositions of array operations that several families of rules share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/terms/array.hpp"
#include "runtime/terms/builder.hpp"
#include "runtime/terms/statistics.hpp"

namespace halcast::lower {

// The axes from `first` up to `last`.
Dims axis_range(size_t first, size_t last);

// The number of elements in the axes from `first` up to `last`.
int64_t count_between(const Array& x, size_t first, size_t last);

Dims with_extent(Dims shape, size_t axis, int64_t extent);
Array unsqueeze(const Array& x, size_t axis);
// `axes` must be normalized.
Array squeeze(const Array& x, Ints axes);

// With trailing axes of 1, so that against an array of `rank` its first axis falls on `axis`.
Array align_at(const Array& x, size_t axis, size_t rank);

Array tile(const Array& x, Ints repeats);
Array clamp(const Array& x, double low, double high);

// Checks. `what` names the operand as ONNX does.
void require_rank(std::string_view what, const Array& x, size_t least, size_t most = kMaxRank);
void require_shape(std::string_view what, const Array& x, const Dims& shape);
void require_broadcast_to(std::string_view what, const Array& x, const Dims& shape);
void require_length(std::string_view what, Ints list, size_t length);

}  // namespace halcast::lower
