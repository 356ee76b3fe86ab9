#include <unsupported/Eigen/CXX11/Tensor>

#include "bench/peers/peers.hpp"

namespace halcast::bench {
namespace {

template <typename T, size_t kRank = 2>
auto map(const Tensor& tensor) {
  using Map = Eigen::TensorMap<Eigen::Tensor<T, kRank, Eigen::RowMajor>>;
  return Map(static_cast<T*>(tensor.data()), extents_of<Eigen::Index, kRank>(tensor));
}

// How many times each axis of `input` repeats in `out`.
template <size_t kRank = 2>
auto repeats(const Tensor& input, const Tensor& out) {
  auto counts = extents_of<Eigen::Index, kRank>(out);
  for (size_t axis = 0; axis < kRank; ++axis) counts[axis] /= input.shape()[axis];
  return counts;
}

// out = op(a, b), where only `b` is broadcast.
template <typename T>
void broadcast_second(const Inputs& in, const Tensor& out, auto op) {
  map<T>(out) = op(map<T>(in[0]), map<T>(in[1]).broadcast(repeats(in[1], out)));
}

template <typename T, typename Result = T, size_t kRank = 2>
void broadcast_both(const Inputs& in, const Tensor& out, auto op) {
  map<Result, kRank>(out) = op(map<T, kRank>(in[0]).broadcast(repeats<kRank>(in[0], out)),
                               map<T, kRank>(in[1]).broadcast(repeats<kRank>(in[1], out)));
}

}  // namespace

void run_eigen(Pattern pattern, const Inputs& in, const Tensor& out) {
  using enum Pattern;
  switch (pattern) {
    case AddSame: map<float>(out) = map<float>(in[0]) + map<float>(in[1]); break;
    case AddRow: broadcast_second<Eigen::half>(in, out, std::plus{}); break;
    case AddInner3: broadcast_second<uint8_t>(in, out, std::plus{}); break;
    case AddRank6: broadcast_both<float, float, 6>(in, out, std::plus{}); break;
    case SubOuter: broadcast_both<double>(in, out, std::minus{}); break;
    case MulChannel: broadcast_second<float>(in, out, std::multiplies{}); break;
    case DivColumn: broadcast_second<float>(in, out, std::divides{}); break;
    case EqualOuter: broadcast_both<int64_t, bool>(in, out, std::equal_to{}); break;
    case AndRow: broadcast_second<bool>(in, out, std::logical_and{}); break;
    case ModScalar:
      map<int64_t, 1>(out) =
          map<int64_t, 1>(in[0]).unaryExpr(remainder_by(scalar_of<int64_t>(in[1])));
      break;
    case PowScalar: map<float, 1>(out) = map<float, 1>(in[0]).pow(scalar_of<float>(in[1])); break;
    case GreaterScalar: map<bool, 1>(out) = map<float, 1>(in[0]) > scalar_of<float>(in[1]); break;
    case WhereScalar: {
      const auto a = map<float, 1>(in[1]);
      map<float, 1>(out) = map<bool, 1>(in[0]).select(a, a.constant(scalar_of<float>(in[2])));
      break;
    }
  }
}

}  // namespace halcast::bench
