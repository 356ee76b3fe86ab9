#include "graph/ops/rule.hpp"

#include "runtime/custom_ops.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <unordered_map>

#include "runtime/terms/operators.hpp"

namespace halcast::lower {
namespace {

Array lower_custom(const Call& call) {
  const CustomOp& custom = *find_custom_op(call.node.domain, call.node.op_type);
  if (call.inputs.size() != custom.arity || !call.node.attributes.empty()) {
    fail(ErrorKind::Invalid, "it must have ", custom.arity, " inputs and no attributes");
  }
  SmallVector<Array, kMaxArity> operands;
  for (size_t at = 0; at < custom.arity; ++at) operands.push_back(call.peer(at));
  return map(custom.op, operands);
}

// "float32 or float64"
std::string one_of(const std::vector<std::string_view>& names) {
  std::string text;
  for (size_t at = 0; at < names.size(); ++at) {
    text += text_of(at == 0 ? "" : at + 1 == names.size() ? " or " : ", ", names[at]);
  }
  return text;
}

std::string one_of(DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (const DTypeInfo& info : kDTypes) {
    if (contains(dtypes, info.dtype)) names.push_back(info.name);
  }
  return one_of(names);
}

// Element `at` of int32 or int64 data, which may be unaligned.
int64_t load_index(const void* data, DType dtype, int64_t at) {
  const auto load = [&](auto value) -> int64_t {
    std::memcpy(&value, static_cast<const std::byte*>(data) + at * sizeof value, sizeof value);
    return value;
  };
  return dtype == DType::Int32 ? load(int32_t{}) : load(int64_t{});
}

int64_t locate(const Layout& layout, int64_t position) {
  int64_t offset = layout.offset;
  for (size_t axis = layout.extents.size(); axis-- > 0; position /= layout.extents[axis]) {
    offset += position % layout.extents[axis] * layout.strides[axis];
  }
  return offset;
}

// Which part of a Concat holds `position`, and where.
std::pair<TermId, int64_t> locate_part(const Builder& builder, const Term& term, int64_t position) {
  const int64_t row = position / (term.size / term.outer);
  int64_t column = position % (term.size / term.outer);
  for (const TermId* part = term.args.begin();; ++part) {
    const int64_t width = builder.term(*part).size / term.outer;
    if (column < width) return {*part, row * width + column};
    column -= width;
  }
}

std::optional<int64_t> peek_integer(const Array& array, int64_t position) {
  constexpr int kMaxSteps = 16;  // Keeps a long chain with many readers from costing its square.
  const Builder& builder = *array.builder;
  TermId id = array.term;
  for (int step = 0; step < kMaxSteps; ++step) {
    const Term& term = builder.term(id);
    switch (term.kind) {
      case TermKind::Constant:
        return load_index(builder.constant_at(term.slot).data(), array.dtype, position);
      case TermKind::Literal:
        return array.dtype == DType::Int32 ? static_cast<int32_t>(term.slot) : term.slot;
      case TermKind::Iota: return position;
      case TermKind::View:
        id = term.args[0];
        position = locate(term.layout, position);
        break;
      case TermKind::Concat: std::tie(id, position) = locate_part(builder, term, position); break;
      default: return std::nullopt;
    }
  }
  return std::nullopt;
}

Dims integers_of(const Array& array, const Evaluator& evaluate) {
  if (std::optional<Dims> values = peek_integers(array)) return *std::move(values);
  const Tensor tensor =
      evaluate(contains(kIndices, array.dtype) ? array : cast(array, DType::Int64));
  Dims values(tensor.size());
  for (int64_t at = 0; at < tensor.size(); ++at) {
    values[at] = load_index(tensor.data(), tensor.dtype(), at);
  }
  return values;
}

}  // namespace

std::optional<Dims> peek_integers(const Array& array) {
  const int64_t size = array.size();
  if (!contains(kIndices, array.dtype) || size > int64_t{2 * kMaxRank}) return std::nullopt;
  Dims values;
  for (int64_t position = 0; position < size; ++position) {
    const std::optional<int64_t> value = peek_integer(array, position);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

void Call::require_specification() const {
  if (dialect == Dialect::Specification) return;
  fail(ErrorKind::Unsupported, "ONNX Runtime departs from the specification on these inputs");
}

bool Call::follows_runtime() const {
  if (dialect != Dialect::OnnxRuntime) require_specification();
  return dialect == Dialect::OnnxRuntime;
}

Array Call::refusing_nan(const Array& x) const {
  if (dialect != Dialect::OnnxRuntime || !is_float(x.dtype)) return x;
  if (const auto known = builder.uniform_value(x); known && !std::isnan(*known)) return x;
  // As an index into an axis of one element, true is out of range.
  const Array zero =
      map(Op::Index, {cast(is_nan(x), DType::Int32), builder.integer(1), builder.integer(0)});
  return where(equal(zero, 0), x, x);
}

const Array& Call::input(size_t at, DTypeSet dtypes) const {
  if (!has(at)) fail(ErrorKind::Invalid, "input ", at, " is required but missing");
  if (!contains(dtypes, inputs[at].dtype)) {
    fail(ErrorKind::Type, "input ", at, " is ", inputs[at].dtype, " but must be ", one_of(dtypes));
  }
  return inputs[at];
}

Array Call::scalar(size_t at, DTypeSet dtypes) const {
  const Array& x = input(at, dtypes);
  if (x.size() != 1) {
    fail(ErrorKind::Shape, "input ", at, " must be a scalar but has shape ", x.shape);
  }
  return reshape(x, {});
}

int64_t Call::read_integer(size_t at, DTypeSet dtypes) const {
  return integers_of(scalar(at, dtypes), evaluate)[0];
}

double Call::read_real(size_t at, DTypeSet dtypes) const {
  double value = 0;
  std::memcpy(&value, evaluate(cast(scalar(at, dtypes), DType::Float64)).data(), sizeof value);
  return value;
}

Dims Call::read_integers(size_t at, size_t limit) const {
  const Array& x = input(at, kIndices);
  if (x.rank() > 1 || static_cast<size_t>(x.size()) > limit) {
    fail(ErrorKind::Shape, "input ", at, " must be a list of at most ", limit,
         " integers but has shape ", x.shape);
  }
  return integers_of(x, evaluate);
}

std::optional<Dims> Call::read_list(std::string_view attribute, int64_t since, size_t at,
                                    size_t limit) const {
  const Dims* list = node.get_if<Dims>(attribute);
  if (opset >= since ? list != nullptr : has(at)) {
    fail(ErrorKind::Invalid, "at opset ", opset, ", \"", attribute, "\" must be given as an ",
         opset >= since ? "input" : "attribute");
  }
  if (has(at)) return read_integers(at, limit);
  if (list == nullptr) return std::nullopt;
  if (list->size() > limit) {
    fail(ErrorKind::Shape, "\"", attribute, "\" must be a list of at most ", limit,
         " integers but has ", list->size());
  }
  return *list;
}

Dims Call::require_list(std::string_view attribute, int64_t since, size_t at) const {
  std::optional<Dims> list = read_list(attribute, since, at);
  if (!list) fail(ErrorKind::Invalid, "\"", attribute, "\" is required but missing");
  return *std::move(list);
}

Dims Call::read_axes(int64_t since, size_t at) const {
  return normalize_axes(read_list("axes", since, at).value_or(Dims{}), input(0).rank());
}

bool Call::flag(std::string_view name, bool fallback) const {
  const int64_t value = integer(name, fallback);
  if (value != 0 && value != 1) require_specification();
  return value != 0;
}

DType Call::dtype(std::string_view name, std::optional<DType> fallback) const {
  // ONNX's code 0 is "undefined".
  const int64_t code = fallback ? integer(name, 0) : node.get<int64_t>(name);
  const std::optional<DType> dtype = code == 0 ? fallback : dtype_from_onnx(code);
  if (!dtype) {
    fail(ErrorKind::Unsupported, "attribute \"", name, "\" asks for ", onnx_dtype_name(code),
         ", a dtype that halcast lacks");
  }
  return *dtype;
}

std::string_view Call::choice(std::string_view name,
                              std::initializer_list<std::string_view> choices) const {
  const std::string* value = node.get_if<std::string>(name);
  if (value == nullptr) return *choices.begin();
  if (std::ranges::count(choices, *value) == 0) {
    fail(ErrorKind::Invalid, "attribute \"", name, "\" is \"", *value, "\" but must be ",
         one_of(choices));
  }
  return *value;
}

const Rule* find_rule(const Node& node) {
  if (!node.domain.empty()) {
    static constexpr Rule kCustom{"", lower_custom, kNumbers, kMaxArity, Form::Broadcasting};
    return find_custom_op(node.domain, node.op_type) != nullptr ? &kCustom : nullptr;
  }
  static const auto kRules = [] {
    std::unordered_map<std::string_view, const Rule*> rules;
    for (const auto family :
         {elementwise_rules(), activation_rules(), reduction_rules(), layer_rules(), view_rules(),
          padding_rules(), indexing_rules(), source_rules(), quantization_rules()}) {
      for (const Rule& rule : family) rules.emplace(rule.op_type, &rule);
    }
    return rules;
  }();
  const auto found = kRules.find(node.op_type);
  return found != kRules.end() ? found->second : nullptr;
}

}  // namespace halcast::lower
