// Names of the prebuilt kernels.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include "runtime/ops.hpp"
#include "runtime/program.hpp"

namespace halcast {

enum class KernelKind : uint8_t {
  // Programs. Outputs are dense.
  Map,       // `variant` has bit i set where operand i is uniform; never all of them.
  Reduce,    // A dense input; one element out for each row.
  Count,     // One input of any step, whose addresses are the result.
  Gather,    // A table and int64 offsets, laid out as the GatherForm in `variant` says.
  Compound,  // kCompounds[variant], the only one of these with several ops.
  // Copies from one operand to another that does not overlap it.
  CopyRows,      // Both dense. Columns are bytes, and short rows are fast.
  Fill,          // Uniform to dense. Short rows are fast.
  Deinterleave,  // Column step `variant` (-1, or 2 to kMaxStep) to dense.
  Interleave,    // `variant` (2 to kMaxInterleaved) columns of any stride, with a row stride of one
                 // element, to one contiguous run.
  Transpose,     // A row stride of one element and any column stride, to dense.
  CopyAny,       // Any strides on both sides.
  Compiled,      // A longer program, which no catalogue holds.
};

enum class GatherForm : uint8_t {
  Rows,      // A dense table and uniform offsets.
  Elements,  // A uniform table and dense offsets.
  Any,       // A table of any step and dense offsets.
};

inline constexpr std::array kGatherForms{GatherForm::Rows, GatherForm::Elements, GatherForm::Any};

struct KernelKey {
  KernelKind kind;
  Op op = Op::Add;
  DType dtype = DType::UInt8;
  DType result = DType::UInt8;
  int8_t variant = 0;
  auto operator<=>(const KernelKey&) const = default;
};

// The functions below give one key to all the types that can share a kernel.

constexpr DType bits_of(DType dtype) { return unsigned_of_size(size_of(dtype)); }

// Costly ops on 16-bit floats, and casts to the same type, have no kernel.
constexpr KernelKey map_key(Op op, DType dtype, DType result, unsigned uniform_operands) {
  const bool signless = is_integer(dtype) && has_trait(op, kSignless);
  const bool narrows =
      op == Op::Cast && is_integer(dtype) && size_of(result) <= size_of(dtype) && !is_float(result);
  if (signless || narrows || op == Op::Where) dtype = bits_of(dtype);
  if (op != Op::Cast) {
    result = result_dtype(op, dtype);
  } else if (is_integer(result) && !is_float(dtype)) {
    result = bits_of(result);
  }
  return {KernelKind::Map, op, dtype, result, static_cast<int8_t>(uniform_operands)};
}

// 16-bit floats have no kernel: they are reduced as float32.
constexpr KernelKey reduce_key(Op op, DType dtype) {
  if (is_integer(dtype) && has_trait(op, kSignless)) dtype = bits_of(dtype);
  return {KernelKind::Reduce, op, dtype, dtype};
}

constexpr KernelKey count_key() { return {KernelKind::Count, Op::Add, DType::Int64, DType::Int64}; }

constexpr KernelKey gather_key(int element_size, GatherForm form) {
  const DType bits = unsigned_of_size(element_size);
  return {KernelKind::Gather, Op::Add, bits, bits, static_cast<int8_t>(form)};
}

constexpr KernelKey compound_key(size_t index) {
  return {KernelKind::Compound, Op::Add, DType::Float32, DType::Float32,
          static_cast<int8_t>(index)};
}

constexpr KernelKey copy_key(KernelKind kind, int element_size, int variant = 0) {
  const DType bits = unsigned_of_size(kind == KernelKind::CopyRows ? 1 : element_size);
  return {kind, Op::Add, bits, bits, static_cast<int8_t>(variant)};
}

// Past kMaxStep columns, a catalogue may leave interleaving to Transpose.
inline constexpr int kMaxInterleaved = 7;

// Every copy of elements of one size that a catalogue must have.
constexpr auto copy_keys(int size) {
  using enum KernelKind;
  std::array<KernelKey, 3 + 2 * kMaxStep> keys{};
  auto* key = keys.data();
  for (const KernelKind kind : {CopyRows, Fill, Transpose, CopyAny}) *key++ = copy_key(kind, size);
  *key++ = copy_key(Deinterleave, size, -1);
  for (int step = 2; step <= kMaxStep; ++step) {
    for (const KernelKind kind : {Deinterleave, Interleave}) *key++ = copy_key(kind, size, step);
  }
  return keys;
}

}  // namespace halcast
