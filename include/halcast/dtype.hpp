// The 13 element types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace halcast {

// clang-format off
enum class DType : uint8_t {
  Bool,
  Int8, Int16, Int32, Int64,
  UInt8, UInt16, UInt32, UInt64,
  Float16, BFloat16, Float32, Float64,
};

enum class DTypeKind : uint8_t { Bool, Signed, Unsigned, Float };

struct DTypeInfo {
  DType dtype;
  std::string_view name;  // As NumPy spells it.
  int size;               // In bytes.
  DTypeKind kind;
};

inline constexpr std::array<DTypeInfo, 13> kDTypes{{
    {DType::Bool,     "bool",     1, DTypeKind::Bool},
    {DType::Int8,     "int8",     1, DTypeKind::Signed},
    {DType::Int16,    "int16",    2, DTypeKind::Signed},
    {DType::Int32,    "int32",    4, DTypeKind::Signed},
    {DType::Int64,    "int64",    8, DTypeKind::Signed},
    {DType::UInt8,    "uint8",    1, DTypeKind::Unsigned},
    {DType::UInt16,   "uint16",   2, DTypeKind::Unsigned},
    {DType::UInt32,   "uint32",   4, DTypeKind::Unsigned},
    {DType::UInt64,   "uint64",   8, DTypeKind::Unsigned},
    {DType::Float16,  "float16",  2, DTypeKind::Float},
    {DType::BFloat16, "bfloat16", 2, DTypeKind::Float},
    {DType::Float32,  "float32",  4, DTypeKind::Float},
    {DType::Float64,  "float64",  8, DTypeKind::Float},
}};
// clang-format on

constexpr std::string_view name_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].name; }
constexpr int size_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].size; }

// A bit for each dtype of the kind, so that the tests below read no memory.
consteval unsigned bits_of_kind(DTypeKind kind) {
  unsigned bits = 0;
  for (const DTypeInfo& info : kDTypes)
    bits |= (info.kind == kind ? 1U : 0U) << static_cast<int>(info.dtype);
  return bits;
}

template <DTypeKind kKind>
constexpr bool is_of_kind(DType dtype) {
  return (bits_of_kind(kKind) >> static_cast<int>(dtype) & 1) != 0;
}

constexpr bool is_signed(DType dtype) { return is_of_kind<DTypeKind::Signed>(dtype); }
constexpr bool is_unsigned(DType dtype) { return is_of_kind<DTypeKind::Unsigned>(dtype); }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_float(DType dtype) { return is_of_kind<DTypeKind::Float>(dtype); }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

// The type that arithmetic on `dtype` is done in: float32 for the 16-bit floats.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

// The unsigned integer of `size` bytes, which carries the bits of any type of that size.
constexpr DType unsigned_of_size(int size) {
  switch (size) {
    case 1: return DType::UInt8;
    case 2: return DType::UInt16;
    case 4: return DType::UInt32;
    default: return DType::UInt64;
  }
}

}  // namespace halcast
