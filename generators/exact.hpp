// Exact arithmetic on vectors, in the kernel that this thread is generating. Floats follow IEEE 754
// with no contraction or reassociation, and integers wrap, none of which Halide's operators do.
//
// Operands have one dtype. A scalar among vectors is broadcast, and a C++ literal takes the dtype
// of the other operands. Repeated work is done once, and outside the loops that it does not need.
// Branches and calls into libm are in control.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "halcast/dtype.hpp"
#include "runtime/catalogue.hpp"

namespace halcast::gen {

// A handle to a Halide expression. DType::Bool is a mask of one bit a lane; a 16-bit float is held
// as its bits, in a UInt16.
class Value {
 public:
  Value() = default;
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Value(Number literal) : literal_(literal) {}  // NOLINT(google-explicit-constructor)

  DType dtype() const { return dtype_; }
  int lanes() const { return lanes_; }
  int bits() const { return 8 * size_of(dtype_); }
  bool is_literal() const { return node_ < 0; }

 private:
  friend class Builder;

  long double literal_ = 0;  // Holds any double or 64-bit integer.
  DType dtype_ = DType::Bool;
  int lanes_ = 1;
  int node_ = -1;
};

using Values = std::vector<Value>;

Isa target_isa();
int register_bytes();
inline bool has_fma() { return target_isa() != Isa::Sse41; }

constexpr DType signed_of_size(int size) {
  return static_cast<DType>(static_cast<int>(unsigned_of_size(size)) -
                            static_cast<int>(DType::UInt8) + static_cast<int>(DType::Int8));
}

Value constant(DType dtype, long double number);
Value constant_bits(DType dtype, uint64_t bits);

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);  // Integers truncate, a lane at a time, and trap as in C.
Value operator-(Value a);

// These give masks. All but != are false for NaN.
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value operator==(Value a, Value b);
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }

// On masks, on integers, and on the bits of floats.
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
Value operator~(Value a);
inline Value operator!(Value mask) { return ~mask; }
inline Value operator&&(Value a, Value b) { return a & b; }
inline Value operator||(Value a, Value b) { return a | b; }
inline Value operator!=(Value a, Value b) { return !(a == b); }

// A count outside [0, bits) gives an unspecified lane. Signed values shift their sign in.
Value operator<<(Value a, Value count);
Value operator>>(Value a, Value count);

Value select(Value mask, Value if_true, Value if_false);

// As static_cast does; a float that the integer cannot hold gives an unspecified lane.
Value convert(DType dtype, Value a);
Value bit_cast(DType dtype, Value a);
inline Value as_unsigned(Value a) { return bit_cast(unsigned_of_size(size_of(a.dtype())), a); }
inline Value as_signed(Value a) { return bit_cast(signed_of_size(size_of(a.dtype())), a); }

// One instruction on x86, and `b` if either is NaN or both are zeros.
Value fast_min(Value a, Value b);
Value fast_max(Value a, Value b);

inline Value is_nan(Value a) { return a != a; }  // NOLINT(misc-redundant-expression)
Value bit_width(Value a);                        // As std::bit_width.
Value abs(Value a);
Value copysign(Value magnitude, Value sign);
Value round(Value a);  // Ties go to even.
Value floor(Value a);
Value ceil(Value a);
Value trunc(Value a);
Value sqrt(Value a);

// a * b + c, rounded once if has_fma() and twice if not.
Value mul_add(Value a, Value b, Value c);

Value broadcast(Value a, int lanes);
Value lane_numbers(DType dtype, int lanes);  // 0, 1, 2...
// Lane i is lane picks[i] of the concatenation of `parts`.
Value shuffle(const Values& parts, const std::vector<int>& picks);
Value slice(Value a, int first, int lanes);
Value concat(const Values& parts);

Value union_of_lanes(Value a);  // Their bitwise or, as a scalar.
inline Value any(Value mask) { return union_of_lanes(mask); }
inline Value all(Value mask) { return !any(!mask); }

// The last argument of those AVX-512 intrinsics that could name a rounding mode.
inline constexpr int kCurrentRounding = 4;

// Calls an LLVM intrinsic on whole vectors. Arguments are passed as they are, so none is a literal.
Value intrinsic(const std::string& name, DType dtype, int lanes, const Values& arguments);
// The same for one whose arguments and result share a type, named without it: "llvm.fma".
Value overloaded_intrinsic(const std::string& name, Values arguments);

// Applies `function` to pieces of exactly `lanes` lanes, as a CPU's own intrinsics need.
Value in_pieces(int lanes, Values arguments, const std::function<Value(const Values&)>& function);

}  // namespace halcast::gen
