#include "runtime/sizes/binding.hpp"

namespace halcast {

int64_t Binding::value_of(const Linear& linear) const {
  return static_cast<int64_t>(linear.offset +
                              static_cast<uint64_t>(linear.scale) * values_[linear.node]);
}

bool Binding::compute(const Node& node, std::span<const int64_t> numbers, int64_t& result) const {
  const auto& [kind, a, b] = node.operation;
  const auto overflows = [&](const Linear& linear, int64_t& value) {
    return __builtin_mul_overflow(linear.scale, values_[linear.node], &value) ||
           __builtin_add_overflow(linear.offset, value, &value);
  };
  int64_t x = 0;
  int64_t y = 0;
  if (kind == Operation::Kind::Number) {
    result = numbers[a.offset];
  } else if (overflows(a, x) || overflows(b, y)) {
    return false;
  } else if (kind == Operation::Kind::Ratio) {
    if (y == 0 || x == INT64_MIN) return false;
    result = x / y;
  } else if (kind == Operation::Kind::Sum ? __builtin_add_overflow(x, y, &result)
                                          : __builtin_mul_overflow(x, y, &result)) {
    return false;
  }
  return result >= node.range.least && result <= node.range.most;
}

bool Binding::bind(std::span<const int64_t> numbers) {
  int64_t* value = values_.data();
  for (const Node& node : nodes_) {
    if (!compute(node, numbers, *++value)) return false;
  }
  for (const Tie& tie : ties_) {
    if (numbers[tie.place] != value_of(tie.value)) return false;
  }
  for (const auto [node, excluded] : exclusions_) {
    if (values_[node] == excluded) return false;
  }
  for (const Patch& patch : patches_) *patch.target = value_of(patch.value);
  return true;
}

}  // namespace halcast
