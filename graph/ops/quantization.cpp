// Linear quantization: per tensor, per axis or in blocks.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

constexpr DTypeSet kQuantized = kIntegers & ~set_of(DType::Int64, DType::UInt64);

// A float type with the precision of `real` that also holds every `integer`.
DType holding(DType real, DType integer) {
  return size_of(integer) > 2 ? DType::Float64 : widened(real);
}

// Repeats each element along `axis` for its block. The last block may be short.
Array spread_blocks(const Array& parameter, const Sizes& shape, size_t axis, Size block) {
  const Size extent = shape[axis];
  block = std::min(block, std::max<Size>(extent, 1));
  const Size blocks = ceil_divide(extent, block);
  require_shape("the scale", parameter, with_extent(shape, axis, blocks));
  const Array column = unsqueeze(parameter, axis + 1);
  const Array repeated = expand(column, with_extent(column.shape, axis + 1, block));
  return slice(reshape(repeated, with_extent(shape, axis, blocks * block)),
               static_cast<int64_t>(axis), 0, extent);
}

// The scale or the zero point, as `dtype`, shaped to broadcast to input 0.
Array spread(const Call& call, size_t at, DType dtype) {
  const Array& x = call.input(0);
  const Array& scale = call.input(1);
  const Array parameter = cast(call.input(at), dtype);
  const int64_t block = call.integer("block_size", 0);
  if (block < 0) fail(ErrorKind::Invalid, "block_size is ", block, " but must not be negative");
  if (scale.size() == 1 && parameter.size() == 1) return reshape(parameter, {});
  require_shape("the zero point", parameter, scale.shape);
  const size_t axis = call.axis(x.rank() == 1 ? 0 : 1, x.rank());
  if (block > 0) return spread_blocks(parameter, x.shape, axis, block);
  require_shape("the scale", parameter, {x.shape[axis]});
  return align_at(parameter, axis, x.rank());
}

DType quantized_dtype(const Call& call) {
  const DType dtype = call.dtype("output_dtype", call.has(2) ? call.input(2).dtype : DType::UInt8);
  if (!contains(kQuantized, dtype)) {
    fail(ErrorKind::Type, "cannot quantize to ", dtype, ", only to integers of up to 32 bits");
  }
  return dtype;
}

// The division has the precision of the scale, unless an attribute says otherwise.
Array quantize(const Call& call) {
  const Array& x = call.input(0);
  const DType dtype = quantized_dtype(call);
  const DType scale = call.input(1, kFloats | set_of(DType::Int32)).dtype;
  const DType precision =
      call.dtype("precision", is_float(x.dtype) && is_float(scale) ? scale : DType::Float64);
  if (!is_float(precision)) fail(ErrorKind::Type, "precision is ", precision, ", not a float type");
  Array steps = rint(widen(rounded(cast(x, precision) / spread(call, 1, precision))));
  if (call.dialect == Dialect::OnnxRuntime && is_signed(dtype)) {
    steps = where(is_nan(steps), call.builder.lowest(steps.dtype), steps);  // As its clamp does.
  }
  if (!call.has(2)) return cast(steps, dtype);
  call.input(2, set_of(dtype));
  const DType exact = holding(precision, dtype);
  return cast(cast(steps, exact) + spread(call, 2, exact), dtype);
}

Array dequantize(const Call& call) {
  const DType dtype = call.dtype("output_dtype", call.input(1, kFloats).dtype);
  if (!is_float(dtype)) fail(ErrorKind::Type, "output_dtype is ", dtype, ", not a float type");
  const DType exact = holding(dtype, call.input(0).dtype);
  Array steps = cast(call.input(0), exact);
  if (call.has(2)) {
    call.peer(2);
    steps = steps - spread(call, 2, exact);
  }
  return held_as(steps * spread(call, 1, exact), dtype);
}

constexpr Row kRows[] = {
    {"DequantizeLinear", dequantize, kQuantized, 3},
    {"QuantizeLinear", quantize, kFloats | set_of(DType::Int32), 3},
};

}  // namespace

std::span<const Row> quantization_rows() { return kRows; }

}  // namespace halcast::ops
