// Conversions between the 13 dtypes.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen {

// The type that elements have in memory: bools and 16-bit floats are their bits.
Type stored_type(DType dtype);

// Takes a value of the same size bit for bit. A Halide bool is the byte 0 or 1.
Expr to_stored(const Expr& value, DType dtype);

// To and from the form that arithmetic takes: a Halide bool for a bool, float32 for a 16-bit float.
Expr to_working(const Expr& value, DType dtype);
Expr from_working(const Expr& value, DType dtype);

// From working form to working form, except that from_working has yet to round a 16-bit float.
Expr cast_to(DType to, const Expr& value);

}  // namespace halcast::gen
