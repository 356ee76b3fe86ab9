#include "graph/onnx/optimize.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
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

std::map<std::string, int64_t> dims_from(nb::handle dims) {
  constexpr std::string_view kRule = "`dims` maps str to int";
  if (dims.is_none()) return {};
  if (!nb::hasattr(dims, "items")) fail(ErrorKind::Type, kRule, ", and is no ", class_name(dims));
  std::map<std::string, int64_t> extents;
  for (const nb::handle item : dims.attr("items")()) {
    extents[convert<std::string>(item[0], kRule)] = convert<int64_t>(item[1], kRule);
  }
  return extents;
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

nb::object optimize_model(nb::handle model, nb::handle output, nb::handle dims, nb::handle skip,
                          nb::handle keep, bool keep_functions, int64_t fold_limit) {
  if (fold_limit < 0) fail(ErrorKind::Invalid, "`fold_limit` must be 0 or more, not ", fold_limit);
  const ModelSource source(model);
  const OptimizeOptions options{dims_from(dims), names_from(skip, "skip"), names_from(keep, "keep"),
                                keep_functions, static_cast<size_t>(fold_limit)};
  const auto path = convert<std::optional<std::filesystem::path>>(output, "`output` is a path");
  OptimizedModel result;
  without_gil_unless(false, [&] {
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
`dims` fixes symbolic dimensions, `skip` names passes to leave out, and `keep` names values that
must stay. `keep_functions` leaves calls of the model's functions as they are. Folding makes no
constant of more bytes than both `fold_limit` and the constants that it replaces.)";

}  // namespace

void bind_optimize(nb::module_& module) {
  module.def("optimize", optimize_model, "model"_a.none(), "output"_a = nb::none(), nb::kw_only(),
             "dims"_a = nb::none(), "skip"_a = nb::tuple(), "keep"_a = nb::tuple(),
             "keep_functions"_a = false, "fold_limit"_a = OptimizeOptions().fold_limit, kDoc);
}

}  // namespace halcast::python
