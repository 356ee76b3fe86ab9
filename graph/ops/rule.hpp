// What a rule for one ONNX op is given, and the table rows that hold the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "graph/ir/graph.hpp"
#include "graph/ops/lower.hpp"
#include "runtime/fail.hpp"
#include "runtime/ops.hpp"
#include "runtime/terms/array.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast::lower {

// One node, applied to arrays. Each accessor throws an Error if the model is at fault.
struct Call {
  Builder& builder;
  const Node& node;
  int64_t opset;
  Dialect dialect;
  std::span<const Array> inputs;
  const Evaluator& evaluate;

  // For a case in which ONNX Runtime departs from the specification. A rule that knows both results
  // asks which to give; any other requires the specification's. The plug-in hands a run that fails
  // to the CPU provider.
  bool follows_runtime() const;
  void require_specification() const;
  // `x`. In ONNX Runtime's dialect a run fails if it has a NaN.
  Array refusing_nan(const Array& x) const;

  bool has(size_t at) const { return at < inputs.size() && inputs[at].builder != nullptr; }
  const Array& input(size_t at, DTypeSet dtypes = kAll) const;
  // An input that must have the dtype of input 0.
  const Array& peer(size_t at) const { return input(at, set_of(input(0).dtype)); }
  // An input of one element, as rank 0.
  Array scalar(size_t at, DTypeSet dtypes = kAll) const;

  // Values of inputs, which tie the plan to them: only for those that decide a shape.
  int64_t read_integer(size_t at, DTypeSet dtypes) const;
  double read_real(size_t at, DTypeSet dtypes = kFloats) const;
  Dims read_integers(size_t at, size_t limit = 2 * kMaxRank) const;
  // A list that was an attribute until opset `since` made it input `at`. None if it is left out.
  std::optional<Dims> read_list(std::string_view attribute, int64_t since, size_t at,
                                size_t limit = 2 * kMaxRank) const;
  Dims require_list(std::string_view attribute, int64_t since, size_t at) const;
  // The list "axes", normalized for input 0, and empty if it is left out.
  Dims read_axes(int64_t since, size_t at) const;

  // Attributes.
  int64_t integer(std::string_view name, int64_t fallback) const {
    return node.get_or(name, fallback);
  }
  bool flag(std::string_view name, bool fallback = false) const;
  double real(std::string_view name, float fallback) const { return node.get_or(name, fallback); }
  size_t axis(int64_t fallback, size_t rank) const {
    return normalize_axis(integer("axis", fallback), rank);
  }
  // With no fallback, the attribute is required.
  DType dtype(std::string_view name, std::optional<DType> fallback = {}) const;
  // One of `choices`: the first, if the attribute is left out.
  std::string_view choice(std::string_view name,
                          std::initializer_list<std::string_view> choices) const;
};

// The elements of a small array of integers that only rearranges constants, found without a plan.
std::optional<Dims> peek_integers(const Array& array);

enum class Form : uint8_t { General, Unary, Broadcasting };

inline constexpr size_t kMany = std::numeric_limits<size_t>::max();

struct Rule {
  std::string_view op_type;
  std::variant<Array (*)(const Call&), Arrays (*)(const Call&)> lower;
  DTypeSet dtypes;  // Of input 0.
  size_t max_inputs = 1;
  Form form = Form::General;
};

// The rules of each family.
std::span<const Rule> elementwise_rules();
std::span<const Rule> activation_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> layer_rules();
std::span<const Rule> view_rules();
std::span<const Rule> padding_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> source_rules();
std::span<const Rule> quantization_rules();

// Null if there is none, as for If.
const Rule* find_rule(const Node& node);

}  // namespace halcast::lower
