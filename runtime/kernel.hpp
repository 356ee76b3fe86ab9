// The one signature that every kernel has, prebuilt or compiled.
#pragma once

#include <cstdint>

namespace halcast {

inline constexpr int64_t kLineBytes = 64;  // Of a cache line.

// Element (row, column) is at address + row * row_stride + column * column_stride, in bytes.
// The strides are multiples of an element's size.
struct Operand {
  uint64_t address;
  int64_t row_stride;
  int64_t column_stride;
};

// Where a kernel reports a bad index or divisor. It goes on with a harmless value in its place.
struct Fault {
  int64_t instruction = -1;  // Its place in the kernel's program.
  int64_t first = 0;         // The first two operands of one failing element.
  int64_t second = 0;
};

// Operands are the inputs, then the outputs. `rows` and `columns` are at least 1, and each
// fits 31 bits. A kernel touches no byte outside the span of an operand's elements, and writes
// only its outputs' elements. It takes each column's rows in order, so an output may be an
// input too, element for element, and may have a row stride of 0. The return value is unused.
using Kernel = int (*)(const Operand* operands, int64_t rows, int64_t columns, Fault* fault);

// A reduction's order, on every layout and instruction set: within a block of kReduceBlock
// elements, element i joins accumulator i mod kReduceLanes; then accumulator j takes in j + 8,
// j + 4, j + 2 and j + 1 in turn. The results of the blocks are reduced by the same rule.
inline constexpr int64_t kReduceLanes = 16;
inline constexpr int64_t kReduceBlock = 4096;

}  // namespace halcast
