#include "graph/onnx/input_shapes.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

#include "graph/onnx/tensors.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast {
namespace {

bool is_placeholder(const std::string& name) {
  constexpr std::string_view kWords[]{"",        "any",       "auto", "dim",     "dyn",  "dynamic",
                                      "na",      "nan",       "nil",  "none",    "null", "unk",
                                      "unknown", "undefined", "var",  "variable"};
  std::string word;  // Without signs and spaces, and with digits only after a letter.
  for (const unsigned char byte : name) {
    if (byte >= 0x80 || std::isalpha(byte) != 0 || (std::isdigit(byte) != 0 && !word.empty())) {
      word += static_cast<char>(std::tolower(byte));
    }
  }
  return std::ranges::count(kWords, word) > 0;
}

// The names in the inputs' shapes, less those that only say "any size": placeholders such as "None"
// and "-1", and a name that one input uses twice, as in [batch, 3, size, size].
std::set<std::string> binding_dim_names(const onnx::GraphProto& graph) {
  std::set<std::string> names;
  std::set<std::string> repeated;
  for (const auto& input : graph.input()) {
    std::set<std::string> own;
    for (const Dim& dim : read_type(input.type()).shape.value_or(Shape())) {
      if (!own.insert(dim.name).second) repeated.insert(dim.name);
    }
    names.merge(own);
  }
  std::erase_if(names,
                [&](const auto& name) { return repeated.contains(name) || is_placeholder(name); });
  return names;
}

void check_dims(const onnx::GraphProto& graph, const std::map<std::string, int64_t>& dims) {
  std::set<std::string> known;
  for (const auto& input : graph.input()) {
    for (const auto& dim : input.type().tensor_type().shape().dim()) known.insert(dim.dim_param());
  }
  known.erase("");
  for (const auto& [name, extent] : dims) {
    if (!known.contains(name)) {
      std::string names;
      for (const std::string& one : known) names += text_of(" \"", one, "\"");
      fail(ErrorKind::Invalid, "no input has a dimension \"", name, "\"; ",
           known.empty() ? "none has a named one" : "choose from", names);
    }
    if (extent < 0) {
      fail(ErrorKind::Invalid, "the dimension \"", name, "\" must be 0 or more, not ", extent);
    }
  }
}

void fix_dims(onnx::GraphProto& graph, const std::map<std::string, int64_t>& dims) {
  for (auto* infos : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (auto& info : *infos) {
      if (!info.type().tensor_type().has_shape()) continue;
      for (auto& dim :
           *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
        const auto fixed = dims.find(dim.dim_param());
        if (fixed != dims.end()) dim.set_dim_value(fixed->second);
      }
    }
  }
}

onnx::ValueInfoProto& input_named(onnx::GraphProto& graph, const std::string& name) {
  std::string names;
  for (auto& input : *graph.mutable_input()) {
    if (input.name() == name) return input;
    names += text_of(" \"", input.name(), "\"");
  }
  fail(ErrorKind::Invalid, "the model has no input \"", name, "\"; choose from", names);
}

// Adds what the shape says of the `binding` names to `dims`.
void fix_shape(onnx::ValueInfoProto& input, Ints extents, const std::set<std::string>& binding,
               std::map<std::string, int64_t>& dims) {
  const Type type = read_type(input.type());
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorKind::Shape, "input \"", input.name(), "\" is ", describe(type),
         ", and cannot have the shape ", extents, ": ", reason);
  };
  if (!input.type().has_tensor_type()) refuse("it is no tensor");
  if (type.shape && type.shape->size() != extents.size()) refuse("the ranks differ");
  auto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    auto& written = type.shape ? *shape.mutable_dim(axis) : *shape.add_dim();
    const Dim dim = type.shape ? (*type.shape)[axis] : Dim();
    const int64_t extent = extents[axis];
    if (extent == -1) continue;
    if (extent < 0) refuse("an extent is 0 or more, or -1 to leave it");
    if (dim.is_fixed() && dim.extent != extent) refuse(text_of("axis ", axis, " is fixed"));
    if (binding.contains(dim.name) && dims.emplace(dim.name, extent).first->second != extent) {
      refuse(text_of("\"", dim.name, "\" is ", dims[dim.name], " elsewhere"));
    }
    written.set_dim_value(extent);
  }
}

}  // namespace

std::set<std::string> fix_input_shapes(onnx::GraphProto& graph, const OptimizeOptions& options) {
  std::set<std::string> binding = binding_dim_names(graph);
  std::map<std::string, int64_t> dims = options.dims;
  check_dims(graph, dims);
  for (const auto& [name, extents] : options.shapes) {
    fix_shape(input_named(graph, name), extents, binding, dims);
  }
  fix_dims(graph, dims);
  return binding;
}

}  // namespace halcast
