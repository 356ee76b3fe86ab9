#include "halcast/session.hpp"

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/onnx/files.hpp"
#include "graph/onnx/load.hpp"
#include "graph/steps/executable.hpp"
#include "halcast/compiler.hpp"
#include "python/arrays.hpp"
#include "python/bindings.hpp"
#include "python/model.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

std::string_view name_from(nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) {
    fail(ErrorKind::Type, "inputs and outputs are named by str, not ", class_name(name));
  }
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

// Finds ports by the names that Python shows for them.
class NameIndex {
 public:
  explicit NameIndex(std::span<const TensorInfo> infos) {
    for (const TensorInfo& info : infos) {
      PyObject* name = to_str(info.name).release().ptr();
      PyUnicode_InternInPlace(&name);
      positions_[nb::handle(name)] = names_.size();
      names_.push_back(nb::steal(name));
    }
  }

  // Names are mostly literals, which Python interns, and mostly come in the model's order.
  std::optional<size_t> find(nb::handle name, size_t guess) const {
    if (guess < names_.size() && names_[guess].is(name)) return guess;
    PyObject* const position = PyDict_GetItem(positions_.ptr(), name.ptr());
    return position != nullptr ? std::optional(PyLong_AsSize_t(position)) : std::nullopt;
  }

 private:
  std::vector<nb::object> names_;
  nb::dict positions_;
};

[[gnu::cold]] nb::object dict_from(nb::handle feeds) {
  if (!nb::hasattr(feeds, "keys")) {
    fail(ErrorKind::Type, "the feeds must map input names to arrays, but are ", class_name(feeds));
  }
  nb::dict dict;
  dict.update(feeds);
  return dict;
}

class PySession {
 public:
  PySession(Session session, const SessionOptions& options)
      : session_(std::move(session)),
        options_(options),
        input_names_(ports().inputs()),
        output_names_(ports().outputs()) {}

  const Session& session() const { return session_; }

  // The constructor's arguments. The model is written anew, so that no file need travel with it.
  nb::tuple state() const {
    const std::string model = serialize_model(session_.executable().graph());
    return nb::make_tuple(nb::bytes(model.data(), model.size()), options_.threads,
                          options_.compiler != nullptr, options_.memory_limit, options_.rewrite,
                          options_.fuse);
  }

  nb::object run(nb::handle output_names, nb::handle feeds) const {
    Call call;
    call.parallel = session_.parallel();
    if (!output_names.is_none()) select_outputs(output_names, call);
    SmallVector<Argument, 8> arguments;
    read_feeds(feeds, arguments, call);

    Run run(session_.executable(), call);
    if (!run.prepare_if_ready()) {
      call.poll = check_signals;
      prepare_without_gil([&] { run.prepare(); });
    }

    SmallVector<void*, 8> outputs;
    nb::object results = checked(PyList_New(std::ssize(run.plan().outputs)));
    for (const auto& [dtype, shape, bytes] : run.plan().outputs) {
      PyObject* const array =
          new_array(dtype, now(shape), bytes.now(), outputs.emplace_back()).release().ptr();
      PyList_SET_ITEM(results.ptr(), std::ssize(outputs) - 1, array);
    }
    const bool quick = run.is_quick();
    call.poll = quick ? nullptr : check_signals;
    without_gil_unless(quick, [&] { run.finish(outputs); });
    return results;
  }

 private:
  const Ports& ports() const { return session_.executable().ports(); }

  void select_outputs(nb::handle names, Call& call) const {
    const bool is_list = PyList_Check(names.ptr());
    if (!is_list && (PyUnicode_Check(names.ptr()) || !nb::isinstance<nb::iterable>(names))) {
      fail(ErrorKind::Type, "the output names must be a list or None, not ", class_name(names));
    }
    for (const nb::handle name : is_list ? nb::borrow<nb::list>(names) : nb::list(names)) {
      const std::optional<size_t> known = output_names_.find(name, call.outputs.size());
      call.outputs.push_back(known ? *known : ports().output_position(name_from(name)));
    }
  }

  void read_feeds(nb::handle feeds, SmallVector<Argument, 8>& arguments, Call& call) const {
    const nb::object dict = PyDict_Check(feeds.ptr()) ? nb::borrow(feeds) : dict_from(feeds);
    const std::span<const TensorInfo> infos = ports().inputs();
    // Converting a feed can run Python code that changes the dict; `call` points into `arguments`.
    const size_t count = PyDict_GET_SIZE(dict.ptr());
    arguments.reserve(count);
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t cursor = 0;
         arguments.size() < count && PyDict_Next(dict.ptr(), &cursor, &name, &value);) {
      const nb::object feed = nb::borrow(value);
      const std::optional<size_t> known = input_names_.find(name, arguments.size());
      const size_t position = known ? *known : ports().input_position(name_from(name));
      Argument& argument = arguments.emplace_back();
      try {
        argument.read(feed, infos[position].dtype);
      } catch (const Error& error) {
        fail(error.kind(), "input \"", infos[position].name, "\": ", error.what());
      }
      call.feed(position, argument.view);
    }
  }

  Session session_;
  SessionOptions options_;
  NameIndex input_names_;
  NameIndex output_names_;
};

Session open(const ModelSource& source, const SessionOptions& options) {
  return prepare_without_gil([&] {
    return source.path ? Session::from_file(*source.path, options)
                       : Session::from_bytes(source.bytes, options);
  });
}

KernelCompiler* load_compiler() {
  nb::module_::import_("halcast._halide").attr("preload")();
  return prepare_without_gil([] { return &default_compiler(); });
}

void construct(PySession* self, nb::handle model, int threads, bool compile, size_t memory_limit,
               bool rewrite, bool fuse) {
  const SessionOptions options{.threads = threads,
                               .memory_limit = memory_limit,
                               .compiler = compile ? load_compiler() : nullptr,
                               .rewrite = rewrite,
                               .fuse = fuse};
  new (self) PySession(open(ModelSource(model), options), options);
}

void restore(PySession& self, const nb::tuple& state) {
  if (state.size() != 6) fail(ErrorKind::Invalid, "this is not the state of a pickled Session");
  construct(&self, state[0], nb::cast<int>(state[1]), nb::cast<bool>(state[2]),
            nb::cast<size_t>(state[3]), nb::cast<bool>(state[4]), nb::cast<bool>(state[5]));
}

nb::object shape_of(const TensorInfo& info) {
  if (!info.shape) return nb::none();
  nb::list shape;
  for (const auto& [extent, name] : *info.shape) {
    shape.append(extent >= 0    ? nb::cast(extent)
                 : name.empty() ? nb::none()
                                : nb::object(to_str(name)));
  }
  return shape;
}

// As onnxruntime spells it.
nb::object type_of(const TensorInfo& info) {
  if (!info.has_dtype) return nb::none();
  const std::string_view name = info.dtype == DType::Float32   ? "float"
                                : info.dtype == DType::Float64 ? "double"
                                                               : name_of(info.dtype);
  return to_str(text_of("tensor(", name, ")"));
}

void bind_tensor_info(nb::module_& module) {
  nb::class_<TensorInfo>(module, "TensorInfo", "An input or output, as the model describes it.")
      .def_prop_ro("name", [](const TensorInfo& info) { return to_str(info.name); })
      .def_prop_ro("dtype",
                   [](const TensorInfo& info) {
                     return info.has_dtype ? nb::borrow(numpy_dtype(info.dtype)) : nb::none();
                   })
      .def_prop_ro("type", type_of, "Such as 'tensor(float)'.")
      .def_prop_ro("shape", shape_of, "An extent, a name or None for each axis.")
      .def("__repr__", [](const TensorInfo& info) {
        return to_str(text_of("<", info.name, ": ", type_text(info), ">"));
      });
}

template <auto kGetter>
nb::list list_of(const PySession& self) {
  nb::list list;
  for (const TensorInfo& info : (self.session().*kGetter)()) list.append(TensorInfo(info));
  return list;
}

constexpr const char* kSessionDoc = R"(Loads a model: a path, bytes, ONNX text or a ModelProto.

`threads` is the most that a run uses; 0 means every core that the process may use.
`compile` generates kernels for the model's chains of ops; it needs halcast[compile].
`memory_limit` bounds the bytes of outputs and intermediate values of one run.
Turning off `rewrite` or `fuse` changes the speed, and no bit of a result.)";

constexpr const char* kRunDoc =
    R"(Returns the named outputs, or all of them for None, as new arrays.

`input_feed` maps input names to arrays of any strides, which are read in place. A dtype that
converts to the model's without loss is accepted. Many threads may run one session at once.)";

}  // namespace

void bind_session(nb::module_& module) {
  bind_tensor_info(module);
  module.def("compiled_kernel_count", compiled_kernel_count,
             "How many kernels the sessions of this process have compiled.");
  nb::class_<PySession>(module, "Session", "A model that is ready to run.",
                        nb::is_weak_referenceable())
      .def("__init__", construct, "model"_a.none(), "threads"_a = 0, "compile"_a = false,
           nb::kw_only(), "memory_limit"_a = 0, "rewrite"_a = true, "fuse"_a = true, kSessionDoc,
           ParkedAtExit())
      .def("__getstate__", &PySession::state)
      .def("__setstate__", restore, ParkedAtExit())
      .def("run", &PySession::run, "output_names"_a.none(), "input_feed"_a.none(), kRunDoc,
           ParkedAtExit())
      .def_prop_ro("inputs", list_of<&Session::inputs>, "The inputs that must be fed.")
      .def_prop_ro("optional_inputs", list_of<&Session::optional_inputs>,
                   "The inputs that have an initializer, which a feed replaces.")
      .def_prop_ro("outputs", list_of<&Session::outputs>)
      .def("get_inputs", list_of<&Session::inputs>)
      .def("get_overridable_initializers", list_of<&Session::optional_inputs>)
      .def("get_outputs", list_of<&Session::outputs>);
}

}  // namespace halcast::python
