// NumPy arrays in and out, without copies.
#pragma once

#include <optional>

#include "graph/bound_plan.hpp"
#include "halcast/tensor.hpp"
#include "python/bindings.hpp"

namespace halcast::python {

void import_numpy();

nb::handle numpy_dtype(DType dtype);

// A view of an argument's elements, and the array that keeps them alive.
struct Argument {
  // Not `= default`, under which a container would zero the view's inline storage.
  Argument() {}  // NOLINT(modernize-use-equals-default)

  // Copies only what is no array, is byte-swapped, or has strides that split elements. Python's
  // own numbers and lists of them take the dtype `wanted`, unless they are of a higher kind.
  // Errors leave naming the argument to the caller.
  void read(nb::handle object, std::optional<DType> wanted = {});

  nb::object array;
  TensorView view;
};

// An uninitialised, writable array on memory from the buffer pool. Sets `data` to its elements.
nb::object new_array(const BoundPlan::Output& output, void*& data);

}  // namespace halcast::python
