#include "graph/ops/arguments.hpp"

#include <algorithm>

namespace halcast::ops {

std::string one_of(const std::vector<std::string_view>& names) {
  std::string text;
  for (size_t at = 0; at < names.size(); ++at) {
    text += text_of(at == 0 ? "" : at + 1 == names.size() ? " or " : ", ", names[at]);
  }
  return text;
}

void fail_missing(const List& list) {
  fail(ErrorKind::Invalid, "\"", list.attribute, "\" is required but missing");
}

void Arguments::require_specification() const {
  if (dialect == Dialect::Specification) return;
  fail(ErrorKind::Unsupported, "ONNX Runtime departs from the specification on these inputs");
}

bool Arguments::follows_runtime() const {
  if (dialect != Dialect::OnnxRuntime) require_specification();
  return dialect == Dialect::OnnxRuntime;
}

bool Arguments::flag(std::string_view name, bool fallback) const {
  const int64_t value = integer(name, fallback);
  if (value != 0 && value != 1) require_specification();
  return value != 0;
}

DType Arguments::dtype(std::string_view name, std::optional<DType> fallback) const {
  // ONNX's code 0 is "undefined".
  const int64_t code = fallback ? integer(name, 0) : node.get<int64_t>(name);
  const std::optional<DType> dtype = code == 0 ? fallback : dtype_from_onnx(code);
  if (!dtype) {
    fail(ErrorKind::Unsupported, "attribute \"", name, "\" asks for ", onnx_dtype_name(code),
         ", a dtype that halcast lacks");
  }
  return *dtype;
}

std::string_view Arguments::choice(std::string_view name,
                                   std::initializer_list<std::string_view> choices) const {
  const std::string* value = node.get_if<std::string>(name);
  if (value == nullptr) return *choices.begin();
  if (std::ranges::count(choices, *value) == 0) {
    fail(ErrorKind::Invalid, "attribute \"", name, "\" is \"", *value, "\" but must be ",
         one_of(choices));
  }
  return *value;
}

const Dims* Arguments::as_attribute(const List& list, size_t limit) const {
  const Dims* values = node.get_if<Dims>(list.attribute);
  if (opset >= list.since ? values != nullptr : has(list.at)) {
    fail(ErrorKind::Invalid, "at opset ", opset, ", \"", list.attribute, "\" must be given as an ",
         opset >= list.since ? "input" : "attribute");
  }
  if (values != nullptr && values->size() > limit) {
    fail(ErrorKind::Shape, "\"", list.attribute, "\" must be a list of at most ", limit,
         " integers but has ", values->size());
  }
  return values;
}

std::optional<Dims> Arguments::constants(const List& list) const {
  if (const Dims* values = as_attribute(list, kMaxListLength)) return *values;
  return has(list.at) ? std::optional(constants_of_input(list.at)) : std::nullopt;
}

Dims Arguments::axes(const List& list, size_t rank) const {
  return normalize_axes(constants(list).value_or(Dims()), rank);
}

}  // namespace halcast::ops
