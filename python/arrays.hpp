// NumPy arrays in and out, without copies.
#pragma once

#include <optional>

#include "halcast/tensor.hpp"
#include "python/bindings.hpp"
#include "runtime/shape.hpp"

namespace halcast::python {

void import_numpy();

nb::handle numpy_dtype(DType dtype);

// From anything that numpy.dtype takes.
DType parse_dtype(nb::handle dtype);

// NumPy's common type of the two.
DType promote(DType a, DType b);

// Bools are below integers, which are below floats.
inline int promotion_rank(DType dtype) { return is_float(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

// A view of an argument's elements, and the array that keeps them alive.
struct Argument {
  // Not `= default`, under which a container would zero the view's inline storage.
  Argument() {}  // NOLINT(modernize-use-equals-default)

  // Copies only what is no array, is byte-swapped, or has strides that split elements. Python's
  // own numbers and lists of them take the dtype `wanted`, unless they are of a higher kind.
  // Errors leave naming the argument to the caller.
  void read(nb::handle object, std::optional<DType> wanted = {});

  // A Python number as a scalar of `dtype`. Raises OverflowError if an integer does not fit.
  void read_number(nb::handle number, DType dtype);

  // Refuses all but a writable array. False if `view` is of a copy, which `array` is not.
  bool read_output(nb::handle object);

  nb::object array;
  TensorView view;
};

// An uninitialised, writable array on memory from the buffer pool. Sets `data` to its elements.
nb::object new_array(DType dtype, Ints shape, size_t bytes, void*& data);

// An array on elements that `owner` keeps alive.
nb::object wrap_array(const TensorView& view, bool writable, nb::object owner);

}  // namespace halcast::python
