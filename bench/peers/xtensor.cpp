#include <xtensor/xadapt.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xvectorize.hpp>
#include <xtl/xhalf_float.hpp>

#include "bench/peers/peers.hpp"

namespace halcast::bench {
namespace {

// Of fixed rank and layout, which lets xtensor use SIMD.
template <typename T, size_t kRank = 2>
auto map(const Tensor& tensor) {
  return xt::adapt(static_cast<T*>(tensor.data()), static_cast<size_t>(tensor.size()),
                   xt::no_ownership(), extents_of<size_t, kRank>(tensor));
}

template <typename T, size_t kRank>
void assign(const Tensor& out, const auto& expression) {
  auto result = map<T, kRank>(out);
  xt::noalias(result) = expression;
}

template <typename T, typename Result = T, size_t kRank = 2>
void binary(const Inputs& in, const Tensor& out, auto op) {
  const auto a = map<T, kRank>(in[0]);
  const auto b = map<T, kRank>(in[1]);
  assign<Result, kRank>(out, op(a, b));
}

}  // namespace

void run_xtensor(Pattern pattern, const Inputs& in, const Tensor& out) {
  using enum Pattern;
  const auto equal = [](const auto& a, const auto& b) { return xt::equal(a, b); };
  switch (pattern) {
    case AddSame: binary<float>(in, out, std::plus{}); break;
    case AddRow: binary<xtl::half_float>(in, out, std::plus{}); break;
    case AddInner3: binary<uint8_t>(in, out, std::plus{}); break;
    case AddRank6: binary<float, float, 6>(in, out, std::plus{}); break;
    case SubOuter: binary<double>(in, out, std::minus{}); break;
    case MulChannel: binary<float>(in, out, std::multiplies{}); break;
    case DivColumn: binary<float>(in, out, std::divides{}); break;
    case EqualOuter: binary<int64_t, bool>(in, out, equal); break;
    // On bytes, since a broadcast `&&` of bools fails the check of results in xtensor 0.24.
    case AndRow: binary<uint8_t>(in, out, std::bit_and{}); break;
    case ModScalar: {
      const auto remainder = xt::vectorize(remainder_by(scalar_of<int64_t>(in[1])));
      assign<int64_t, 1>(out, remainder(map<int64_t, 1>(in[0])));
      break;
    }
    case PowScalar:
      assign<float, 1>(out, xt::pow(map<float, 1>(in[0]), scalar_of<float>(in[1])));
      break;
    case GreaterScalar: assign<bool, 1>(out, map<float, 1>(in[0]) > scalar_of<float>(in[1])); break;
    case WhereScalar:
      assign<float, 1>(
          out, xt::where(map<bool, 1>(in[0]), map<float, 1>(in[1]), scalar_of<float>(in[2])));
      break;
  }
}

}  // namespace halcast::bench
