// The loop over a row that all kernels share, and access to an operand from inside it.
#pragma once

#include <functional>
#include <optional>

#include "generators/compile.hpp"
#include "generators/exact.hpp"

namespace halcast::gen {

// The fields of an Operand.
struct Strided {
  Value address;
  Value row_stride;
  Value column_stride;

  Value row(Value number) const { return address + number * row_stride; }
};

Strided read_operand(const KernelArguments& arguments, size_t operand);

// The columns that one turn of a loop handles. In a masked tail, only `count` lanes are columns.
struct Span {
  Value first;
  int lanes = 1;
  std::optional<Value> count;

  std::optional<Value> mask() const;
};

struct Schedule {
  int lanes;    // Of one vector.
  int unroll;   // Vectors in a turn of the main loop.
  bool masked;  // Whether the tail is a masked vector, or scalars.
};

// Whether the target has masked loads and stores for elements of `size` bytes.
bool can_mask(int size);

// Visits each column once, in order: `unroll` vectors at a time, then a quarter as many, and so on
// down to one, then the tail.
void for_each_span(Value columns, const Schedule& schedule,
                   const std::function<void(const Span&)>& body);

// The span's elements of a row whose columns are `step` elements apart, from -1 to kMaxStep. It
// reads nothing before the first or after the last.
Value load_span(DType dtype, Value row, int step, const Span& span);
void store_span(Value value, Value row, const Span& span);

}  // namespace halcast::gen
