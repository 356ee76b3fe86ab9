// Broadcast patterns, as each library's users would write them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "halcast/tensor.hpp"

namespace halcast::bench {

// clang-format off
enum class Pattern : uint8_t {
  AddSame, AddRow, AddInner3, AddRank6, SubOuter, MulChannel, DivColumn, ModScalar, PowScalar,
  GreaterScalar, EqualOuter, AndRow, WhereScalar,
};
// clang-format on

// Each input has the output's rank, or rank 0.
using Inputs = std::vector<Tensor>;

void run_eigen(Pattern pattern, const Inputs& in, const Tensor& out);
void run_xtensor(Pattern pattern, const Inputs& in, const Tensor& out);

template <typename Index, size_t kRank>
std::array<Index, kRank> extents_of(const Tensor& tensor) {
  std::array<Index, kRank> extents{};
  std::ranges::copy(tensor.shape(), extents.begin());
  return extents;
}

template <typename T>
T scalar_of(const Tensor& tensor) {
  return tensor.elements<T>()[0];
}

// Neither peer has a remainder with the sign of a positive divisor.
inline auto remainder_by(int64_t divisor) {
  return [divisor](int64_t x) {
    const int64_t rest = x % divisor;
    return rest < 0 ? rest + divisor : rest;
  };
}

}  // namespace halcast::bench
