#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <variant>

#include "graph/ir/constants.hpp"
#include "graph/ops/row.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

// Subgraphs and opaque attributes are never taken to be the same.
bool same_attribute(const Attribute& a, const Attribute& b) {
  const auto equals_b = [&]<typename T>(const T& value) {
    const T& other = std::get<T>(b.value);
    if constexpr (std::is_same_v<T, Tensor>) {
      return identical(value, other);
    } else if constexpr (std::is_same_v<T, float>) {
      return same_bits({&value, 1}, {&other, 1});
    } else if constexpr (std::is_same_v<T, std::vector<float>>) {
      return same_bits(value, other);
    } else if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, std::string> ||
                         std::is_same_v<T, Dims>) {
      return value == other;
    } else {
      return false;
    }
  };
  return a.name == b.name && a.value.index() == b.value.index() && std::visit(equals_b, a.value);
}

bool can_stand_in(const Node& earlier, const Node& node) {
  const auto same_presence = [](ValueId a, ValueId b) { return (a == kAbsent) == (b == kAbsent); };
  return std::ranges::equal(earlier.outputs, node.outputs, same_presence) &&
         std::ranges::equal(earlier.attributes, node.attributes, same_attribute);
}

}  // namespace

// A node that repeats an earlier one, or finds the same extents by another way -> the earlier
// one's outputs. They must be tensors, since an export may need an Identity to name them, which
// takes nothing else at older opsets.
bool merge_duplicates(Rewriter& rewriter, Node& node) {
  if (!rewriter.facts(node.outputs[0]).dtype || ops::has_trait(node, ops::kRandom)) {
    return false;
  }
  if (const ValueId twin = rewriter.twin(node.outputs[0]);
      twin != kAbsent && node.outputs.size() == 1) {
    rewriter.replace(node, {twin});
    return true;
  }
  for (const Node* earlier : rewriter.look_alikes(node)) {
    if (!can_stand_in(*earlier, node)) continue;
    rewriter.replace(node, earlier->outputs);
    return true;
  }
  return false;
}

}  // namespace halcast::passes
