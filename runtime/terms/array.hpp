// Lazy arrays, whose extents are Sizes. An operation checks its operands, throwing Error if they do
// not fit, and records a term in their Builder; make_plan turns the terms into fused loops.
//
// Arithmetic on 16-bit floats is done in float32, and its result is *held*: the array has the
// 16-bit dtype, but its term stays in float32 until `rounded` is called. So in sqrt(x * x) a
// float16 300 gives 300, although float16 has no 90,000.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <span>

#include "halcast/tensor.hpp"
#include "runtime/ops.hpp"
#include "runtime/shape.hpp"

namespace halcast {

class Builder;

using TermId = int32_t;

// A handle: a term's elements in row-major order, under a shape and a dtype.
struct Array {
  Builder* builder = nullptr;
  TermId term = -1;
  DType dtype = DType::Float32;
  Sizes shape;
  TermId rounded_term = -1;  // Of a held array: a quicker way to its rounded elements, if any.

  size_t rank() const { return shape.size(); }
  Size size() const {
    return std::accumulate(shape.begin(), shape.end(), Size(1), std::multiplies());
  }
};

// Elementwise. Operands broadcast, and must have exactly the dtypes of the op's signature.
Array map(Op op, std::span<const Array> operands);
inline Array map(Op op, std::initializer_list<Array> operands) {
  return map(op, std::span(operands));
}
// The type check of `map`, for one operand of an op whose signature's T is `dtype`.
void check_operand(Op op, DType dtype, size_t operand, DType given);
// Converts a held array from its float32 value. To its own dtype, it stays held.
Array cast(const Array& x, DType dtype);
// Rounds a held array first.
Array bit_cast(const Array& x, DType dtype);

bool is_held(const Array& x);
// As `cast`, except that a 16-bit float result is held.
Array held_as(const Array& x, DType dtype);
// The array with elements of its own dtype, as the output of a plan needs them.
Array rounded(const Array& x);

// Views, which cost nothing. Axes may be negative; extents are explicit, with no 0 or -1 to infer.
Array reshape(const Array& x, Sizes shape);
Array expand(const Array& x, SizeList shape);  // To the broadcast of x.shape and `shape`.
Array transpose(const Array& x, Ints permutation);
// `count` elements from `start`, all of which must lie inside the axis.
Array slice(const Array& x, int64_t axis, Size start, Size count, int64_t step = 1);

Array concat(std::span<const Array> parts, int64_t axis);

// ONNX's three gathers. Indices are int32 or int64, from -extent to extent-1.
Array gather(const Array& data, const Array& indices, int64_t axis);
Array gather_elements(const Array& data, const Array& indices, int64_t axis);
Array gather_nd(const Array& data, const Array& indices, int64_t batch_dims);

// Reduces with Add, Mul, Min or Max along `axes`; along none if there are none. Reducing nothing
// gives the op's identity. 16-bit floats accumulate in float32, and are held.
Array reduce(Op op, const Array& x, Ints axes, bool keep_dims);

}  // namespace halcast
