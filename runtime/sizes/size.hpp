// Size: an extent, stride or offset that may differ from call to call.
//
// The planner computes with Sizes as with integers, on the numbers of one call. Meanwhile a Tape
// records the arithmetic, and each comparison leaves a *guard*: a condition under which it has the
// same answer. The plan is then right for any numbers that pass the guards. For [n,4] with n = 100:
//
//   Size count = n * 4;      // 400, recorded as 4n.
//   if (count > 64) ...      // True, so the plan is only for n >= 17.
#pragma once

#include <cassert>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>

#include "halcast/small_vector.hpp"
#include "halcast/tensor.hpp"

namespace halcast {

class Size {
 public:
  constexpr Size() = default;
  constexpr Size(std::integral auto value) : value_(static_cast<int64_t>(value)) {}

  bool varies() const { return node_ != 0; }
  // The value in this call, with no guard: for messages, and for choices that change only speed.
  int64_t now() const { return value_; }
  // The same, and the plan is then only for that value.
  int64_t pinned() const {
    if (varies()) same(*this, value_);
    return value_;
  }

  friend Size operator+(Size a, Size b) { return fixed(a, b) ? a.value_ + b.value_ : sum(a, b); }
  friend Size operator-(Size a, Size b) { return fixed(a, b) ? a.value_ - b.value_ : sum(a, -b); }
  friend Size operator*(Size a, Size b) {
    return fixed(a, b) ? a.value_ * b.value_ : product(a, b);
  }
  friend Size operator/(Size a, Size b) { return fixed(a, b) ? a.value_ / b.value_ : ratio(a, b); }
  friend Size operator%(Size a, Size b) { return a - a / b * b; }
  Size operator-() const { return {-value_, -scale_, node_}; }
  Size& operator+=(Size other) { return *this = *this + other; }
  Size& operator*=(Size other) { return *this = *this * other; }
  Size& operator/=(Size other) { return *this = *this / other; }

  friend bool operator==(Size a, Size b) { return fixed(a, b) ? a.value_ == b.value_ : same(a, b); }
  friend bool operator<(Size a, Size b) { return fixed(a, b) ? a.value_ < b.value_ : below(a, b); }
  friend bool operator>(Size a, Size b) { return b < a; }
  friend bool operator<=(Size a, Size b) { return !(b < a); }
  friend bool operator>=(Size a, Size b) { return !(a < b); }

 private:
  friend class Tape;

  constexpr Size(int64_t value, int32_t scale, int32_t node)
      : value_(value), scale_(scale), node_(node) {}

  static bool fixed(Size a, Size b) { return (a.node_ | b.node_) == 0; }
  // These go to the thread's Tape.
  static Size sum(Size a, Size b);
  static Size product(Size a, Size b);
  static Size ratio(Size a, Size b);
  static bool same(Size a, Size b);
  static bool below(Size a, Size b);

  // It is a constant plus `scale_` times a node of the tape. Node 0 is zero.
  int64_t value_ = 0;
  int32_t scale_ = 0;
  int32_t node_ = 0;
};

using Sizes = SmallVector<Size, 6>;
using SizeList = std::span<const Size>;

// For a comparison of Sizes that holds now, and is made only to leave its guard.
inline void require([[maybe_unused]] bool holds) { assert(holds); }

inline Size abs(Size a) { return a < 0 ? -a : a; }
inline Size ceil_divide(Size a, Size b) { return (a + b - 1) / b; }

// Looser comparisons, for choices that change only speed. They let one plan serve more calls.

// a == b, where "no" is always a safe answer and so needs no guard.
inline bool matches(Size a, Size b) { return a.now() == b.now() && a == b; }
// a > b, for Sizes from 0 to 2^62. The answer stands until it is wrong by a factor of two: for b =
// 64, "yes" holds down to a = 33, and "no" up to a = 128.
inline bool roughly_above(Size a, Size b) { return a.now() > b.now() ? 2 * a > b : a > 2 * b; }
// The value of a Size from 0 to 2^62, which stands until it is wrong by a factor of two.
inline int64_t about(Size a) {
  require(a >= a.now() / 2 && a <= 2 * a.now());
  return a.now();
}

inline Sizes sizes_of(std::span<const int64_t> numbers) { return {numbers.begin(), numbers.end()}; }

inline Dims now(SizeList sizes) {
  Dims numbers;
  for (const Size size : sizes) numbers.push_back(size.now());
  return numbers;
}

// For messages: see fail.hpp.
inline int64_t as_part(Size size) { return size.now(); }
inline SizeList as_part(SizeList sizes) { return sizes; }
std::string to_text(SizeList sizes);

}  // namespace halcast
