#include "runtime/sizes/tape.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

using Kind = Operation::Kind;
using Wide = __int128;

// A larger number, such as the INT64_MAX that ends a slice, must keep its value.
constexpr int64_t kLargestNumber = int64_t{1} << 40;
constexpr Range kNoValue{1, 0};
constexpr size_t kMaxExclusions = 16;

constinit thread_local Tape* current = nullptr;

Wide floor_divide(Wide a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

int64_t saturated(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

// The range of a result, from those of the operands.
std::pair<Wide, Wide> spread(Kind kind, std::pair<Wide, Wide> a, std::pair<Wide, Wide> b) {
  if (kind == Kind::Sum) return {a.first + b.first, a.second + b.second};
  if (kind == Kind::Ratio && b.first <= 0) {
    const Wide largest = std::max(-a.first, a.second);
    return {-largest, largest};
  }
  const auto corner = [&](Wide x, Wide y) { return kind == Kind::Ratio ? x / y : x * y; };
  return std::minmax({corner(a.first, b.first), corner(a.first, b.second),
                      corner(a.second, b.first), corner(a.second, b.second)});
}

}  // namespace

std::string to_text(SizeList sizes) { return to_text(now(sizes)); }

Size Size::sum(Size a, Size b) { return current->sum(a, b); }
Size Size::product(Size a, Size b) { return current->product(a, b); }
Size Size::ratio(Size a, Size b) { return current->ratio(a, b); }

bool Size::same(Size a, Size b) {
  current->guard(a, b, /*zero_only=*/true);
  return a.value_ == b.value_;
}

bool Size::below(Size a, Size b) {
  current->guard(a, b, /*zero_only=*/false);
  return a.value_ < b.value_;
}

Tape::Tape() : outer_(std::exchange(current, this)) {
  nodes_.reserve(32);
  nodes_.emplace_back();
}

Tape::~Tape() { current = outer_; }

size_t Tape::Hash::operator()(const Operation& operation) const {
  auto hash = static_cast<uint64_t>(operation.kind);
  for (const auto& [offset, scale, node] : {operation.a, operation.b}) {
    for (const int64_t part : {offset, scale, int64_t{node}}) hash = hash * 0x9e3779b1 + part;
  }
  return hash;
}

// A value outside `range` becomes a constant.
Size Tape::tie(int64_t value, Range range) {
  const size_t place = number_count_++;
  if (value < range.least || value > range.most) {
    binding_.ties_.push_back({place, {value}});
    return value;
  }
  const auto fresh = static_cast<int32_t>(nodes_.size());
  // Zeros and ones are too often equal by chance.
  const int32_t node =
      std::abs(value) > 1 ? numbers_.try_emplace(value, fresh).first->second : fresh;
  if (node == fresh) {
    nodes_.push_back({{Kind::Number, {static_cast<int64_t>(place)}}, range, value, true});
  } else {
    binding_.ties_.push_back({place, {0, 1, node}});
  }
  return {value, 1, node};
}

Size Tape::number(int64_t value) { return tie(value, {-kLargestNumber, kLargestNumber}); }

Size Tape::extent(int64_t value) {
  return tie(value, value < 0 ? Range{-kLargestNumber, -2} : Range{2, kLargestNumber});
}

Sizes Tape::extents(std::span<const int64_t> values) {
  Sizes sizes;
  for (const int64_t value : values) sizes.push_back(extent(value));
  return sizes;
}

int64_t Tape::fixed(int64_t value) { return tie(value, kNoValue).now(); }

void Tape::pin_all() {
  for (int32_t at = 1; current != nullptr && at < std::ssize(current->nodes_); ++at) {
    const Node& node = current->nodes_[at];
    if (node.operation.kind == Kind::Number) current->narrow(at, node.value, node.value);
  }
}

// A node that can have only one value counts as a constant.
Linear Tape::linear(Size size) const {
  const Node& node = nodes_[size.node_];
  if (node.range.least == node.range.most) return {size.value_};
  return {size.value_ - size.scale_ * node.value, size.scale_, size.node_};
}

Size Tape::size_of(int64_t value, Wide scale, int32_t node) {
  if (scale == 0 || node == 0) return value;
  const auto fits = [](Wide number, int64_t limit) { return number >= -limit && number <= limit; };
  const int64_t own = nodes_[node].value;
  if (fits(scale, INT32_MAX) && fits(scale * own, INT64_MAX / 4) && fits(value, INT64_MAX / 4)) {
    return {value, static_cast<int32_t>(scale), node};
  }
  narrow(node, own, own);
  return value;
}

std::pair<Wide, Wide> Tape::range_of(const Linear& linear) const {
  const auto [least, most] = nodes_[linear.node].range;
  const auto at = [&](Wide value) { return saturated(linear.offset + linear.scale * value); };
  return std::minmax({at(least), at(most)});
}

int32_t Tape::node_for(const Operation& operation, int64_t value) {
  const auto [entry, is_new] = known_.try_emplace(operation, nodes_.size());
  if (is_new) {
    const auto [least, most] = spread(operation.kind, range_of(operation.a), range_of(operation.b));
    nodes_.push_back({operation, {saturated(least), saturated(most)}, value});
  }
  return entry->second;
}

// The factors of a product are in the order of their nodes: n * m and m * n are one node.
int32_t Tape::product_of(int32_t a, int32_t b) {
  const Operation left = nodes_[a].operation;
  const Operation right = nodes_[b].operation;
  if (right.kind == Kind::Product) return product_of(product_of(a, right.a.node), right.b.node);
  if (left.kind == Kind::Product && left.b.node > b)
    return product_of(product_of(left.a.node, b), left.b.node);
  if (left.kind != Kind::Product && a > b) std::swap(a, b);
  return node_for({Kind::Product, {0, 1, a}, {0, 1, b}}, nodes_[a].value * nodes_[b].value);
}

// The product without the factors of `divisor`, if it has them all. Node 0 stands for no factor.
std::optional<int32_t> Tape::cancel(int32_t product, int32_t divisor) {
  if (divisor == 0) return product;
  if (product == divisor) return 0;
  const Operation whole = nodes_[product].operation;
  if (whole.kind != Kind::Product) return std::nullopt;
  if (const Operation part = nodes_[divisor].operation; part.kind == Kind::Product) {
    const std::optional<int32_t> rest = cancel(product, part.b.node);
    return rest ? cancel(*rest, part.a.node) : std::nullopt;
  }
  if (whole.b.node == divisor) return whole.a.node;
  const std::optional<int32_t> rest = cancel(whole.a.node, divisor);
  if (!rest) return std::nullopt;
  return *rest == 0 ? whole.b.node : product_of(*rest, whole.b.node);
}

Size Tape::sum(Size a, Size b) {
  Linear x = linear(a);
  Linear y = linear(b);
  const int64_t value = a.value_ + b.value_;
  if (x.node > y.node) std::swap(x, y);
  if (x.node == 0 || x.node == y.node) return size_of(value, x.scale + y.scale, y.node);
  // 4n + 8m and -n - 2m are multiples of one node.
  const int64_t factor = std::gcd(x.scale, y.scale) * (x.scale < 0 ? -1 : 1);
  x = {0, x.scale / factor, x.node};
  y = {0, y.scale / factor, y.node};
  const int64_t own = x.scale * nodes_[x.node].value + y.scale * nodes_[y.node].value;
  return size_of(value, factor, node_for({Kind::Sum, x, y}, own));
}

Size Tape::product(Size a, Size b) {
  const Linear x = linear(a);
  const Linear y = linear(b);
  const int64_t value = a.value_ * b.value_;
  if (x.node == 0) return size_of(value, Wide{y.scale} * x.offset, y.node);
  if (y.node == 0) return size_of(value, Wide{x.scale} * y.offset, x.node);
  // (n - 1) * m is n * m - m, unless the parts might overflow where the whole does not.
  const auto reach = [&](const Linear& z) {
    return Wide{std::abs(z.offset)} + std::abs(z.scale * nodes_[z.node].value);
  };
  if (reach(x) * reach(y) > INT64_MAX / 4) return a.pinned() * b.pinned();
  // Squaring a 0 or a 1 again and again would make a product of ever more factors, and never
  // overflow.
  if (std::abs(nodes_[x.node].value) < 2) return a.pinned() * b;
  if (std::abs(nodes_[y.node].value) < 2) return a * b.pinned();
  const Size part = a - x.offset;
  const int64_t both = part.value_ * (b.value_ - y.offset);
  return size_of(both, Wide{x.scale} * y.scale, product_of(x.node, y.node)) + part * y.offset +
         b * x.offset;
}

Size Tape::ratio(Size a, Size b) {
  guard(b, 0, /*zero_only=*/true);
  const Linear x = linear(a);
  const Linear y = linear(b);
  const int64_t value = a.value_ / b.value_;
  if (x.node == 0 && (y.node == 0 || x.offset == 0)) return value;
  if (y.node == 0 && x.scale % y.offset == 0 &&
      (x.offset % y.offset == 0 || range_of(x).first >= 0)) {
    return size_of(value, x.scale / y.offset, x.node);
  }
  if (y.node != 0 && x.offset == 0 && y.offset == 0 && x.scale % y.scale == 0) {
    if (const auto rest = cancel(x.node, y.node)) return size_of(value, x.scale / y.scale, *rest);
  }
  return size_of(value, 1, node_for({Kind::Ratio, x, y}, value));
}

void Tape::guard(Size a, Size b, bool zero_only) {
  const Linear x = linear(a);
  const Linear y = linear(b);
  if (x.node == y.node && x.scale == y.scale) return;
  // The difference is offset + scale * node.
  const auto varying = [&](const Linear& z) {
    return size_of(z.scale * nodes_[z.node].value, z.scale, z.node);
  };
  const Linear difference = linear(sum(varying(x), -varying(y)));
  const auto [constant, scale, node] = difference;
  if (node == 0) return;
  const Wide offset = Wide{x.offset} - y.offset + constant;
  const int64_t own = nodes_[node].value;
  if (zero_only && a.value_ == b.value_) return narrow(node, own, own);
  const auto [least, most] = range_of({saturated(offset), scale, node});
  if (least > 0 || most < 0 || (least == 0 && !zero_only)) return;
  if (zero_only) {
    if (offset % scale == 0) exclude(node, static_cast<int64_t>(-offset / scale));
  } else if (const Wide last = floor_divide(scale > 0 ? -offset - 1 : -offset, scale);
             own <= last) {  // The last value of the node before the answer changes.
    narrow(node, INT64_MIN, last);
  } else {
    narrow(node, last + 1, INT64_MAX);
  }
}

void Tape::narrow(int32_t node, Wide least, Wide most) {
  Range& range = nodes_[node].range;
  nodes_[node].guarded |= least > range.least || most < range.most;
  range = {std::max(range.least, saturated(least)), std::min(range.most, saturated(most))};
}

void Tape::exclude(int32_t node, int64_t value) {
  auto& exclusions = binding_.exclusions_;
  for (const Binding::Exclusion& known : exclusions) {
    if (known.node == node && known.value == value) return;
  }
  const auto [least, most] = nodes_[node].range;
  if (value != least && value != most && exclusions.size() < kMaxExclusions) {
    exclusions.push_back({node, value});
    nodes_[node].guarded = true;
  } else if (nodes_[node].value < value) {
    narrow(node, INT64_MIN, Wide{value} - 1);
  } else {
    narrow(node, Wide{value} + 1, INT64_MAX);
  }
}

// Keeps only the nodes that a guard or a target needs.
Binding Tape::finish(std::span<Size* const> targets) && {
  for (Size* const target : targets) {
    const Linear value = linear(*target);
    *target = target->value_;
    if (value.node == 0) continue;
    binding_.patches_.push_back({&target->value_, value});
    nodes_[value.node].guarded = true;
  }
  for (size_t at = nodes_.size(); at-- > 1;) {
    const Operation& operation = nodes_[at].operation;
    for (const int32_t operand : {operation.a.node, operation.b.node})
      nodes_[operand].guarded |= nodes_[at].guarded;
  }
  std::vector<int32_t> renamed(nodes_.size());
  for (size_t at = 1; at < nodes_.size(); ++at) {
    if (!nodes_[at].guarded) continue;
    Operation& operation = nodes_[at].operation;
    for (int32_t* operand : {&operation.a.node, &operation.b.node}) *operand = renamed[*operand];
    binding_.nodes_.push_back({operation, nodes_[at].range});
    renamed[at] = static_cast<int32_t>(binding_.nodes_.size());
  }
  for (auto& tie : binding_.ties_) tie.value.node = renamed[tie.value.node];
  for (auto& exclusion : binding_.exclusions_) exclusion.node = renamed[exclusion.node];
  for (auto& patch : binding_.patches_) patch.value.node = renamed[patch.value.node];
  binding_.values_.resize(binding_.nodes_.size() + 1);
  return std::move(binding_);
}

}  // namespace halcast
