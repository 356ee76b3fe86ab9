#include "graph/onnx/optimize.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "graph/onnx/save.hpp"
#include "python/bindings.hpp"
#include "python/model.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

template <typename T>
T convert(nb::handle object, std::string_view rule) {
  T value{};
  if (!nb::try_cast(object, value)) fail(ErrorKind::Type, rule, ", not ", class_name(object));
  return value;
}

// From one name or many.
std::vector<std::string> names_from(nb::handle names, std::string_view keyword) {
  const std::string rule = text_of("`", keyword, "` takes names as str");
  if (names.is_none()) return {};
  if (PyUnicode_Check(names.ptr()) || !nb::isinstance<nb::iterable>(names)) {
    return {convert<std::string>(names, rule)};
  }
  std::vector<std::string> list;
  for (const nb::handle name : names) list.push_back(convert<std::string>(name, rule));
  return list;
}

template <typename T>
std::map<std::string, T> map_from(nb::handle mapping, std::string_view rule) {
  if (mapping.is_none()) return {};
  if (!nb::hasattr(mapping, "items"))
    fail(ErrorKind::Type, rule, ", and is no ", class_name(mapping));
  std::map<std::string, T> result;
  for (const nb::handle item : mapping.attr("items")()) {
    result[convert<std::string>(item[0], rule)] = convert<T>(item[1], rule);
  }
  return result;
}

// A fault for each page takes longer than filling it. Huge pages would be quicker still, but ten
// times slower where a virtual machine has given its free ones back to the host.
void prefault([[maybe_unused]] char* data, [[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
  const size_t offset = std::bit_cast<uintptr_t>(data) % getpagesize();
  madvise(data - offset, size + offset, MADV_POPULATE_WRITE);
#endif
}

nb::bytes to_bytes(const Rope& rope) {
  const auto size = static_cast<Py_ssize_t>(rope.size());
  auto bytes = checked<nb::bytes>(PyBytes_FromStringAndSize(nullptr, size));
  char* const data = PyBytes_AS_STRING(bytes.ptr());
  without_gil_unless(false, [&] {
    prefault(data, rope.size());
    rope.copy_to(data);
  });
  return bytes;
}

nb::object optimize_model(nb::handle model, nb::handle output, nb::handle dims, nb::handle shapes,
                          nb::handle skip, nb::handle keep, bool keep_functions,
                          int64_t fold_limit) {
  if (fold_limit < 0) fail(ErrorKind::Invalid, "`fold_limit` must be 0 or more, not ", fold_limit);
  const ModelSource source(model);
  const OptimizeOptions options{
      map_from<int64_t>(dims, "`dims` maps str to int"),
      names_from(skip, "skip"),
      names_from(keep, "keep"),
      keep_functions,
      static_cast<size_t>(fold_limit),
      map_from<std::vector<int64_t>>(shapes, "`shapes` maps str to lists of int")};
  const auto path = convert<std::optional<std::filesystem::path>>(output, "`output` is a path");
  OptimizedModel result;
  prepare_without_gil([&] {
    result = source.path ? optimized_file(*source.path, options)
                         : optimized_bytes(source.bytes, options);
    if (path) save(result, *path);
  });
  if (!result.warning.empty() && PyErr_WarnEx(PyExc_UserWarning, result.warning.c_str(), 1) != 0) {
    throw nb::python_error();
  }
  return path ? nb::none() : nb::object(to_bytes(result.bytes()));
}

constexpr const char* kDoc = R"(Applies a session's rewrites to a model, for any runtime to load.

Returns binary ONNX, or writes it atomically to the path `output`, which a result over 2 GB needs.
`dims` fixes symbolic dimensions, and `shapes` whole inputs. `skip` names passes to leave out, and
`keep` values that must stay. `keep_functions` leaves calls of the model's functions as they are.
Folding makes no constant of more bytes than both `fold_limit` and the constants that it replaces.)";

}  // namespace

void bind_optimize(nb::module_& module) {
  module.def("optimize", optimize_model, "model"_a.none(), "output"_a = nb::none(), nb::kw_only(),
             "dims"_a = nb::none(), "shapes"_a = nb::none(), "skip"_a = nb::tuple(),
             "keep"_a = nb::tuple(), "keep_functions"_a = false,
             "fold_limit"_a = OptimizeOptions().fold_limit, kDoc, ParkedAtExit());
}

}  // namespace halcast::python
