// The parts of the extension module, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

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

// Lets other Python threads run during `work`, unless it is too quick to pay for that.
void without_gil_unless(bool quick, auto work) {
  if (quick) return work();
  const nb::gil_scoped_release release;
  work();
}

}  // namespace halcast::python
