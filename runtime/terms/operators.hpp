// Notation that lets a computation on Arrays read like its formula: `where(x < 0, 0.1 * x, x)`.
// A plain number takes the dtype of the array beside it.
#pragma once

#include <concepts>
#include <type_traits>

#include "runtime/terms/array.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {

// `value` as a rank-0 array of the dtype of `peer`. An array stays as it is.
inline const Array& like(const Array& /*peer*/, const Array& value) { return value; }
Array like(const Array& peer, std::floating_point auto value) {
  return peer.builder->real(value, peer.dtype);
}
inline Array like(const Array& peer, Size value) {
  return peer.builder->integer(value, peer.dtype);
}

// Two arrays, or an array and a number in either order.
template <typename T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, Size>;
template <typename A, typename B>
concept ArrayPair = (std::same_as<A, Array> && (std::same_as<B, Array> || Number<B>)) ||
                    (Number<A> && std::same_as<B, Array>);

// The first of the pair that is an array.
template <typename A, ArrayPair<A> B>
const Array& array_among(const A& a, const B& b) {
  if constexpr (std::same_as<A, Array>) {
    return a;
  } else {
    return b;
  }
}

template <typename A, ArrayPair<A> B>
Array map(Op op, const A& a, const B& b) {
  const Array& peer = array_among(a, b);
  return map(op, {like(peer, a), like(peer, b)});
}

inline Array map(Op op, const Array& x) { return map(op, std::span(&x, 1)); }

template <typename A, ArrayPair<A> B>
Array where(const Array& condition, const A& a, const B& b) {
  const Array& peer = array_among(a, b);
  return map(Op::Where, {condition, like(peer, a), like(peer, b)});
}

// clang-format off
template <typename A, ArrayPair<A> B> Array operator+(const A& a, const B& b) { return map(Op::Add, a, b); }
template <typename A, ArrayPair<A> B> Array operator-(const A& a, const B& b) { return map(Op::Sub, a, b); }
template <typename A, ArrayPair<A> B> Array operator*(const A& a, const B& b) { return map(Op::Mul, a, b); }
template <typename A, ArrayPair<A> B> Array operator/(const A& a, const B& b) { return map(Op::Div, a, b); }
template <typename A, ArrayPair<A> B> Array operator&(const A& a, const B& b) { return map(Op::And, a, b); }
template <typename A, ArrayPair<A> B> Array operator|(const A& a, const B& b) { return map(Op::Or, a, b); }
template <typename A, ArrayPair<A> B> Array operator<(const A& a, const B& b) { return map(Op::Less, a, b); }
template <typename A, ArrayPair<A> B> Array operator>(const A& a, const B& b) { return map(Op::Greater, a, b); }
template <typename A, ArrayPair<A> B> Array operator<=(const A& a, const B& b) { return map(Op::LessOrEqual, a, b); }
template <typename A, ArrayPair<A> B> Array operator>=(const A& a, const B& b) { return map(Op::GreaterOrEqual, a, b); }
template <typename A, ArrayPair<A> B> Array equal(const A& a, const B& b) { return map(Op::Equal, a, b); }
template <typename A, ArrayPair<A> B> Array not_equal(const A& a, const B& b) { return map(Op::NotEqual, a, b); }
template <typename A, ArrayPair<A> B> Array minimum(const A& a, const B& b) { return map(Op::Min, a, b); }
template <typename A, ArrayPair<A> B> Array maximum(const A& a, const B& b) { return map(Op::Max, a, b); }
// clang-format on

inline Array operator-(const Array& x) { return map(Op::Neg, x); }
inline Array operator~(const Array& x) { return map(Op::Not, x); }
inline Array abs(const Array& x) { return map(Op::Abs, x); }
inline Array rint(const Array& x) { return map(Op::Round, x); }
inline Array sqrt(const Array& x) { return map(Op::Sqrt, x); }
inline Array exp(const Array& x) { return map(Op::Exp, x); }
inline Array expm1(const Array& x) { return map(Op::Expm1, x); }
inline Array log(const Array& x) { return map(Op::Log, x); }
inline Array log1p(const Array& x) { return map(Op::Log1p, x); }
inline Array sigmoid(const Array& x) { return map(Op::Sigmoid, x); }
inline Array erfc(const Array& x) { return map(Op::Erfc, x); }
inline Array cos(const Array& x) { return map(Op::Cos, x); }
inline Array is_nan(const Array& x) { return map(Op::IsNaN, x); }
inline Array is_inf(const Array& x) { return map(Op::IsInf, x); }

// `x` in the type that its arithmetic is done in.
inline Array widen(const Array& x) { return cast(x, widened(x.dtype)); }

}  // namespace halcast
