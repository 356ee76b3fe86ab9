// The op table. Kernels, dispatch, folding, bindings, tests and benchmarks follow from its rows.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "halcast/dtype.hpp"

namespace halcast {

// A bit for each DType.
using DTypeSet = uint16_t;

constexpr DTypeSet set_of(std::same_as<DType> auto... dtypes) {
  return ((1U << static_cast<unsigned>(dtypes)) | ...);
}
constexpr bool contains(DTypeSet set, DType dtype) { return (set & set_of(dtype)) != 0; }

constexpr DTypeSet dtypes_where(bool (*test)(DType)) {
  DTypeSet set = 0;
  for (const DTypeInfo& info : kDTypes) set |= test(info.dtype) ? set_of(info.dtype) : 0;
  return set;
}

inline constexpr DTypeSet kBool = set_of(DType::Bool);
inline constexpr DTypeSet kIntegers = dtypes_where(is_integer);
inline constexpr DTypeSet kHalves = dtypes_where(is_half);
inline constexpr DTypeSet kFloats = dtypes_where(is_float);
inline constexpr DTypeSet kNumbers = kIntegers | kFloats;
inline constexpr DTypeSet kBits = kBool | kIntegers;
inline constexpr DTypeSet kAll = kBool | kNumbers;
inline constexpr DTypeSet kIndices = set_of(DType::Int32, DType::Int64);

// clang-format off
enum class Op : uint8_t {
  Add, Sub, Mul, Div, FloorDiv, Mod, FMod, Pow, Min, Max,
  Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, IsNaN, IsInf,
  And, Or, Xor, Not, ShiftLeft, ShiftRight,
  Neg, Abs, Sign, Floor, Ceil, Round, Trunc, Sqrt, Reciprocal,
  Exp, Expm1, Log, Log1p, Log2, Sigmoid, Tanh, Erf, Erfc,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh,
  Where, Cast, Index,
};
// clang-format on

// How the types of an op's operands and result follow from its type T.
enum class Signature : uint8_t {
  Same,     // (T...) -> T
  Test,     // (T...) -> bool
  Select,   // (bool, T, T) -> T
  Convert,  // (T) -> any type
  Locate,   // (index: T, extent: int64, stride: int64) -> offset: int64
};

enum OpTrait : uint8_t {
  kSignless = 1,  // The bits of an integer result do not depend on signedness.
  kCostly = 2,    // On floats, worth a store to avoid a repeat; 16-bit ones go through float32.
  kFaults = 4,    // Some integer operands are an error.
  kReduces = 8,   // It has a reduction.
};

struct OpInfo {
  Op op;
  std::string_view name;  // NumPy's, where NumPy has the op.
  uint8_t arity;
  DTypeSet dtypes;
  Signature signature = Signature::Same;
  uint8_t traits = 0;
};

inline constexpr auto kOps = [] {
  using enum Signature;
  return std::to_array<OpInfo>({
      {Op::Add, "add", 2, kNumbers, Same, kSignless | kReduces},
      {Op::Sub, "subtract", 2, kNumbers, Same, kSignless},
      {Op::Mul, "multiply", 2, kNumbers, Same, kSignless | kReduces},
      {Op::Div, "divide", 2, kNumbers, Same, kFaults},  // Integers truncate.
      {Op::FloorDiv, "floor_divide", 2, kNumbers, Same, kFaults | kCostly},
      {Op::Mod, "remainder", 2, kNumbers, Same, kFaults | kCostly},  // The divisor's sign.
      {Op::FMod, "fmod", 2, kNumbers, Same, kFaults | kCostly},      // The dividend's sign.
      {Op::Pow, "power", 2, kNumbers, Same, kFaults | kCostly},
      {Op::Min, "minimum", 2, kAll, Same, kReduces},
      {Op::Max, "maximum", 2, kAll, Same, kReduces},
      {Op::Equal, "equal", 2, kAll, Test, kSignless},
      {Op::NotEqual, "not_equal", 2, kAll, Test, kSignless},
      {Op::Less, "less", 2, kAll, Test},
      {Op::LessOrEqual, "less_equal", 2, kAll, Test},
      {Op::Greater, "greater", 2, kAll, Test},
      {Op::GreaterOrEqual, "greater_equal", 2, kAll, Test},
      {Op::IsNaN, "isnan", 1, kFloats, Test},
      {Op::IsInf, "isinf", 1, kFloats, Test},
      {Op::And, "bitwise_and", 2, kBits, Same, kSignless},
      {Op::Or, "bitwise_or", 2, kBits, Same, kSignless},
      {Op::Xor, "bitwise_xor", 2, kBits, Same, kSignless},
      {Op::Not, "invert", 1, kBits, Same, kSignless},
      {Op::ShiftLeft, "left_shift", 2, kIntegers, Same, kSignless},
      {Op::ShiftRight, "right_shift", 2, kIntegers},
      {Op::Neg, "negative", 1, kNumbers, Same, kSignless},
      {Op::Abs, "absolute", 1, kNumbers},
      {Op::Sign, "sign", 1, kNumbers},
      {Op::Floor, "floor", 1, kFloats},
      {Op::Ceil, "ceil", 1, kFloats},
      {Op::Round, "rint", 1, kFloats},
      {Op::Trunc, "trunc", 1, kFloats},
      {Op::Sqrt, "sqrt", 1, kFloats},
      {Op::Reciprocal, "reciprocal", 1, kFloats},
      {Op::Exp, "exp", 1, kFloats, Same, kCostly},
      {Op::Expm1, "expm1", 1, kFloats, Same, kCostly},
      {Op::Log, "log", 1, kFloats, Same, kCostly},
      {Op::Log1p, "log1p", 1, kFloats, Same, kCostly},
      {Op::Log2, "log2", 1, kFloats, Same, kCostly},
      {Op::Sigmoid, "sigmoid", 1, kFloats, Same, kCostly},
      {Op::Tanh, "tanh", 1, kFloats, Same, kCostly},
      {Op::Erf, "erf", 1, kFloats, Same, kCostly},
      {Op::Erfc, "erfc", 1, kFloats, Same, kCostly},
      {Op::Sin, "sin", 1, kFloats, Same, kCostly},
      {Op::Cos, "cos", 1, kFloats, Same, kCostly},
      {Op::Tan, "tan", 1, kFloats, Same, kCostly},
      {Op::Asin, "arcsin", 1, kFloats, Same, kCostly},
      {Op::Acos, "arccos", 1, kFloats, Same, kCostly},
      {Op::Atan, "arctan", 1, kFloats, Same, kCostly},
      {Op::Sinh, "sinh", 1, kFloats, Same, kCostly},
      {Op::Cosh, "cosh", 1, kFloats, Same, kCostly},
      {Op::Asinh, "arcsinh", 1, kFloats, Same, kCostly},
      {Op::Acosh, "arccosh", 1, kFloats, Same, kCostly},
      {Op::Atanh, "arctanh", 1, kFloats, Same, kCostly},
      {Op::Where, "where", 3, kAll, Select},
      {Op::Cast, "cast", 1, kAll, Convert},
      // Counts a negative index from the end and scales it. One out of range faults and gives 0.
      {Op::Index, "index", 3, kIndices, Locate, kFaults},
  });
}();

inline constexpr size_t kMaxArity = 3;

static_assert([] {
  for (size_t row = 0; row < kOps.size(); ++row) {
    if (static_cast<size_t>(kOps[row].op) != row) return false;
  }
  return true;
}());

// Users' own ops take the values of Op that follow the table's, as they are registered: see
// custom_ops.hpp.
inline constexpr Op kFirstCustomOp{kOps.size()};
inline std::array<const OpInfo*, 256 - kOps.size()> custom_op_infos;

constexpr bool is_custom(Op op) { return op >= kFirstCustomOp; }

constexpr const OpInfo& info_of(Op op) {
  const auto at = static_cast<size_t>(op);
  return is_custom(op) ? *custom_op_infos[at - kOps.size()] : kOps[at];
}
constexpr bool has_trait(Op op, OpTrait trait) { return (info_of(op).traits & trait) != 0; }
constexpr bool can_fault(Op op, DType dtype) { return has_trait(op, kFaults) && !is_float(dtype); }

constexpr DType operand_dtype(Op op, DType dtype, size_t operand) {
  const Signature signature = info_of(op).signature;
  if (signature == Signature::Select && operand == 0) return DType::Bool;
  return signature == Signature::Locate && operand > 0 ? DType::Int64 : dtype;
}

// A Cast's result is its caller's to choose.
constexpr DType result_dtype(Op op, DType dtype) {
  const Signature signature = info_of(op).signature;
  if (signature == Signature::Test) return DType::Bool;
  return signature == Signature::Locate ? DType::Int64 : dtype;
}

}  // namespace halcast
