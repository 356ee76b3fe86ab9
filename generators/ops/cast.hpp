// Conversions between the 13 dtypes.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen {

// The dtype that elements have in memory: bools and 16-bit floats are their bits.
constexpr DType stored_as(DType dtype) {
  return dtype == DType::Bool || is_half(dtype) ? unsigned_of_size(size_of(dtype)) : dtype;
}

// Takes a value of the same size bit for bit. A mask is the byte 0 or 1.
Value to_stored(Value value, DType dtype);

// To and from the form that arithmetic takes: a mask for a bool, float32 for a 16-bit float.
Value to_working(Value value, DType dtype);
Value from_working(Value value, DType dtype);

// From working form to working form, except that from_working has yet to round a 16-bit float.
Value cast(Value value, DType to);

}  // namespace halcast::gen
