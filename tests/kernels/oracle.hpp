// The rules for results, an element at a time, sharing no arithmetic with the generators.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "runtime/ops.hpp"

namespace halcast::test {

// An element's bytes, zero-extended.
using Bits = uint64_t;
using Arguments = std::array<Bits, kMaxArity>;

// Exact for every dtype.
long double decode(DType dtype, Bits bits);
// Rounds a float to nearest even; truncates and saturates an integer.
Bits encode(DType dtype, long double number);

// Empty where the operands are an error.
std::optional<Bits> evaluate(Op op, DType dtype, DType result, const Arguments& arguments);
Bits reduce(Op op, DType dtype, std::span<const Bits> row);

// Whether the op is held to an error bound, and not to one result.
bool is_approximate(Op op, DType dtype);
bool within_bound(Op op, DType dtype, const Arguments& arguments, Bits actual);
// Any NaN is the same as any other.
bool same(DType dtype, Bits a, Bits b);

std::vector<Bits> edge_values(DType dtype);
// Spread over all magnitudes.
Bits random_value(DType dtype, std::mt19937_64& random);

}  // namespace halcast::test
