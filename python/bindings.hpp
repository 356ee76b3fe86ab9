// The parts of the extension module, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "python/gil.hpp"

namespace halcast::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_session(nb::module_& module);
void bind_optimize(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_gathers(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_threads(nb::module_& module);

// Takes the new reference that a C API call returned, or throws the error that the call set.
template <typename T = nb::object>
T checked(PyObject* result) {
  if (result == nullptr) [[unlikely]] {
    throw nb::python_error();
  }
  return nb::steal<T>(result);
}

// A model's names need not be UTF-8; other bytes appear as escapes.
inline nb::str to_str(std::string_view text) {
  return checked<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

inline const char* class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace halcast::python
