// What the array functions share on their way to the C interface.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "halcast/halcast.h"
#include "python/arrays.hpp"
#include "runtime/ops.hpp"

namespace halcast::python {

inline halcast_view c_view(const TensorView& view) {
  return {view.data, static_cast<halcast_dtype>(view.dtype),
          static_cast<int32_t>(view.shape.size()), view.shape.data(),
          view.strides.empty() ? nullptr : view.strides.data()};
}

const halcast_context& current_context();

// Throws the Error that a failed call reported.
void check(halcast_status status);

// Where a function writes: the caller's `out`, or a new array if that is None. An `out` that the
// kernels cannot fill directly is assigned from a new array, by NumPy's same_kind rule.
class Result {
 public:
  Result(DType dtype, const Dims& shape, nb::handle out);

  // Runs call(context, view) and returns the array. `reads` counts the elements that it reduces.
  nb::object fill(auto call, int64_t reads = 0) {
    const halcast_context context = current_context();
    without_gil_unless(size_ + reads <= kQuickElements, [&] { check(call(&context, &view_)); });
    return finish();
  }

 private:
  static constexpr int64_t kQuickElements = int64_t{1} << 15;

  nb::object finish();

  nb::handle out_;
  Argument target_;
  nb::object fresh_;
  halcast_view view_;
  int64_t size_;
};

// An elementwise op on operands that have the dtypes it takes.
nb::object compute(Op op, std::span<const Argument> operands, DType result,
                   nb::handle out = nb::none());

// Replaces the argument by a copy of that dtype, unless it has it.
inline void convert_to(Argument& argument, DType dtype) {
  if (argument.view.dtype != dtype) argument.read(compute(Op::Cast, {&argument, 1}, dtype));
}

Dims broadcast_shape_of(std::span<const Argument> operands);

}  // namespace halcast::python
