#include "python/model.hpp"

#include <system_error>

#include "runtime/fail.hpp"

namespace halcast::python {

ModelSource::ModelSource(nb::handle model) {
  const bool is_str = PyUnicode_Check(model.ptr());
  const bool is_path = is_str || nb::hasattr(model, "__fspath__");
  if (is_path) {
    owner = nb::bytes(nb::module_::import_("os").attr("fsencode")(model));
  } else if (nb::hasattr(model, "SerializeToString")) {
    owner = nb::bytes(model.attr("SerializeToString")());
  } else if (PyObject_CheckBuffer(model.ptr())) {
    owner = nb::bytes(model);
  } else {
    fail(ErrorKind::Type, "a model is a path, bytes, ONNX text or a ModelProto, not ",
         class_name(model));
  }
  bytes = {owner.c_str(), owner.size()};

  // Every graph in ONNX text has an arrow in its signature, and few file names do.
  std::error_code ignored;
  const bool is_text =
      is_str && bytes.find("=>") != bytes.npos && !std::filesystem::exists(bytes, ignored);
  if (!is_path || is_text) return;
  if (bytes.find('\0') != bytes.npos) fail(ErrorKind::Invalid, "the model's path has a null byte");
  path = bytes;
}

}  // namespace halcast::python
