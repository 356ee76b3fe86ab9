#include "python/dlpack.hpp"

#include <nanobind/ndarray.h>

#include "python/arrays.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using enum nb::dlpack::dtype_code;
  const auto code = dtype == DType::BFloat16 ? Bfloat
                    : is_float(dtype)        ? Float
                    : is_signed(dtype)       ? Int
                    : is_unsigned(dtype)     ? UInt
                                             : Bool;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

// Null if `object` is no such tensor.
template <typename... Constraints>
nb::object try_import(nb::handle object) {
  using Imported = nb::ndarray<nb::device::cpu, Constraints...>;
  Imported tensor;
  if (!nb::try_cast(object, tensor, false)) return {};
  for (const DTypeInfo& info : kDTypes) {
    if (tensor.dtype() != dlpack_dtype(info.dtype)) continue;
    const TensorView view{const_cast<void*>(tensor.data()), info.dtype,
                          Dims(Ints(tensor.shape_ptr(), tensor.ndim())),
                          Dims(Ints(tensor.stride_ptr(), tensor.ndim()))};
    const auto destroy = [](void* held) noexcept { delete static_cast<Imported*>(held); };
    return wrap_array(view, !Imported::ReadOnly, nb::capsule(new Imported(tensor), destroy));
  }
  return {};
}

}  // namespace

// Assigns to none of its elements. JAX refuses that. PyTorch
// notes the write, and so will not take a gradient from the old values.
void require_assignable(nb::handle tensor) try {
  if (nb::hasattr(tensor, "requires_grad") && nb::bool_(tensor.attr("requires_grad"))) {
    fail(ErrorKind::Invalid, "out requires a gradient, which autograd could not follow; detach it");
  }
  if (!nb::hasattr(tensor, "__setitem__")) return;
  tensor[nb::make_tuple(nb::none(), nb::ellipsis())][nb::slice(0)] = 0;
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_Exception)) throw;
  fail(ErrorKind::Invalid, "out is read-only: ", nb::str(error.value()).c_str());
}

nb::object from_dlpack(nb::handle object) {
  nb::object array = try_import<>(object);
  if (!array.is_valid()) array = try_import<nb::ro>(object);
  // nanobind hides the producer's reason for a refusal, and NumPy gives it.
  return array.is_valid() ? array : nb::module_::import_("numpy").attr("from_dlpack")(object);
}

}  // namespace halcast::python
