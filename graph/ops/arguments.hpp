// A node's attributes, and those of its inputs that act as attributes. Lowering (call.hpp) and
// shape inference (site.hpp) both read them through this, so that each op decodes them once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/graph.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::ops {

inline constexpr size_t kMaxListLength = 2 * kMaxRank;

// A list of integers that was an attribute until opset `since` made it input `at`.
struct List {
  std::string_view attribute;
  int64_t since;
  size_t at;
};

// Each accessor throws an Error if the model is at fault.
class Arguments {
 public:
  Arguments(const Node& node, int64_t opset, Dialect dialect)
      : node(node), opset(opset), dialect(dialect) {}

  // For a case in which ONNX Runtime departs from the specification. A rule that knows both results
  // asks which to give; any other requires the specification's. The plug-in hands a run that fails
  // to the CPU provider.
  bool follows_runtime() const;
  void require_specification() const;

  bool has(size_t at) const { return node.input(at) != kAbsent; }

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

  // None if it is left out.
  std::optional<Dims> constants(const List& list) const;
  // Normalized, and empty if it is left out.
  Dims axes(const List& list, size_t rank) const;

  const Node& node;
  const int64_t opset;
  const Dialect dialect;

 protected:
  ~Arguments() = default;

  // The list if it is an attribute, and null if it is an input or is left out.
  const Dims* as_attribute(const List& list, size_t limit) const;
  virtual Dims constants_of_input(size_t at) const = 0;
};

[[noreturn]] void fail_missing(const List& list);

// "float32 or float64"
std::string one_of(const std::vector<std::string_view>& names);

// `what` names the list as ONNX does.
template <typename Numbers>
void require_length(std::string_view what, const Numbers& list, size_t length) {
  if (list.size() != length)
    fail(ErrorKind::Shape, what, " is ", list, " but must have length ", length);
}

}  // namespace halcast::ops
