#include <array>
#include <exception>
#include <new>
#include <string>

#include "halcast/error.hpp"
#include "python/arrays.hpp"
#include "python/bindings.hpp"

namespace halcast::python {
namespace {

struct ErrorClass {
  ErrorKind kind;
  const char* name;
  PyObject* const* builtin;
  const char* doc;
};

// Each is also the built-in exception that a Python programmer would expect.
const auto kErrorClasses = std::to_array<ErrorClass>({
    {ErrorKind::Invalid, "InvalidError", &PyExc_ValueError, "A malformed model or argument."},
    {ErrorKind::Shape, "ShapeError", &PyExc_ValueError, "Shapes that do not fit together."},
    {ErrorKind::Type, "DTypeError", &PyExc_TypeError, "A dtype that cannot be used there."},
    {ErrorKind::Value, "ElementError", &PyExc_ValueError, "A bad index or integer divisor."},
    {ErrorKind::Unsupported, "UnsupportedError", &PyExc_NotImplementedError,
     "An op, dtype or instruction set that halcast or this CPU lacks."},
    {ErrorKind::Memory, "MemoryLimitError", &PyExc_MemoryError, "Too large for memory."},
});

// By ErrorKind. The references are never given up.
std::array<nb::handle, kErrorClasses.size()> error_types;

nb::handle add_exception(nb::module_& module, const char* name, nb::handle bases, const char* doc) {
  const std::string qualified = std::string("halcast.") + name;
  nb::object type =
      checked(PyErr_NewExceptionWithDoc(qualified.c_str(), doc, bases.ptr(), nullptr));
  module.attr(name) = type;
  return type.release();
}

void translate(const std::exception_ptr& thrown, void*) {
  const auto raise = [](ErrorKind kind, const char* message) {
    PyErr_SetObject(error_types[static_cast<size_t>(kind)].ptr(), to_str(message).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    raise(ErrorKind::Memory, "out of memory");
  }
}

}  // namespace

void bind_errors(nb::module_& module) {
  const nb::handle base =
      add_exception(module, "Error", PyExc_Exception, "The base of all that halcast raises.");
  for (const auto& [kind, name, builtin, doc] : kErrorClasses) {
    error_types[static_cast<size_t>(kind)] =
        add_exception(module, name, nb::make_tuple(base, nb::handle(*builtin)), doc);
  }
  nb::register_exception_translator(translate);
}

}  // namespace halcast::python

NB_MODULE(_native, module) {
  using namespace halcast::python;
  module.attr("__version__") = HALCAST_VERSION;
  import_numpy();
  bind_errors(module);
  bind_session(module);
  bind_optimize(module);
  bind_ops(module);
  bind_gathers(module);
  bind_reductions(module);
  bind_threads(module);
}
