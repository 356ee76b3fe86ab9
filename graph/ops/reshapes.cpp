// Ops that give the same elements another shape.
#include <algorithm>

#include "graph/ops/row.hpp"

namespace halcast::ops {
namespace {

constexpr List kTarget{"shape", 5, 1};
constexpr List kAxes{"axes", 13, 1};

Array identity(const Call& call) { return call.input(0); }

Array reshape_to(const Call& call) {
  const Array& x = call.input(0);
  const Sizes asked = call.read_sizes(1);
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorKind::Shape, "cannot reshape ", x.shape, " to ", asked, ": ", reason);
  };
  Sizes shape = asked;
  Size* inferred = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) {
      if (axis >= x.rank()) refuse("a 0 has no dimension to copy");
      shape[axis] = x.shape[axis];
    } else if (shape[axis] == -1) {
      if (inferred != nullptr) refuse("only one dimension may be -1");
      inferred = &(shape[axis] = 1);
    }
  }
  const Size known = element_count(shape);
  if (inferred != nullptr) {
    if (known == 0) refuse("beside a 0, the -1 could be anything");
    *inferred = x.size() / known;
  }
  if (element_count(shape) != x.size()) refuse("the numbers of elements differ");
  return reshape(x, std::move(shape));
}

// What an element of Reshape's target stands for, unless it is the constant -1.
Expr reshaped_extent(const Site& site, Expr asked, size_t axis) {
  const Exprs& from = site.shape();
  const bool zero_copies = !site.flag("allowzero", false) && axis < from.size();
  if (asked.is_constant()) return zero_copies && asked.is(0) ? from[axis] : asked;
  if (!site.symbols.is_nonnegative(asked)) return site.symbols.unknown_extent();
  if (!zero_copies || asked.offset > 0 || site.symbols.vanishes_with(from[axis], asked)) {
    return asked;
  }
  return site.symbols.derived(symbolic::Relation::Copied, {asked, from[axis]}, true);
}

Answer reshape_shape(const Site& site) {
  if (site.opset >= kTarget.since && site.input(1).dtype != DType::Int64) return std::nullopt;
  const Answer target = site.list(kTarget);
  if (!target) return site.listed_shape(1);
  Exprs shape;
  std::optional<size_t> wildcard;
  for (const Expr& asked : *target) {
    const bool is_wildcard = asked.is(-1) && !wildcard;
    if (is_wildcard) wildcard = shape.size();
    shape.push_back(is_wildcard ? Expr{1} : reshaped_extent(site, asked, shape.size()));
  }
  const Expr count = site.symbols.product(site.shape());
  if (wildcard) {
    const Expr others = site.symbols.product(shape);
    if (others.is(0)) return std::nullopt;
    shape[*wildcard] = site.symbols.divide(count, others);
  }
  const Expr new_count = site.symbols.product(shape);
  if (count.is_constant() && new_count.is_constant() && count != new_count) return std::nullopt;
  return shape;
}

// These rules serve both a Call and a Site.

constexpr auto kFlattened = []<typename At>(const At& at) {
  const std::span from = at.shape();
  const size_t axis =
      at.integer("axis", 1) == std::ssize(from) ? from.size() : at.axis(1, from.size());
  return typename At::Shape{at.product(from.first(axis)), at.product(from.subspan(axis))};
};

constexpr auto kUnsqueezed = [](const auto& at) {
  const std::optional<Dims> asked = at.constants(kAxes);
  if (!asked) fail_missing(kAxes);
  auto shape = at.shape();
  Dims axes = normalize_axes(*asked, shape.size() + asked->size());
  std::ranges::sort(axes);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, {1});
  return shape;
};

template <const auto& kRule>
Array reshape_by(const Call& call) {
  return reshape(call.input(0), kRule(call));
}

template <const auto& kRule>
Answer shape_by(const Site& site) {
  return kRule(site);
}

Array squeeze(const Call& call) {
  const Array& x = call.input(0);
  Dims axes = call.axes(kAxes, x.rank());
  const bool drops_all = axes.empty();
  for (const int64_t axis : axis_range(0, x.rank())) {
    if (drops_all && x.shape[axis] == 1) axes.push_back(axis);
    if (std::ranges::count(axes, axis) > 0 && x.shape[axis] != 1) {
      fail(ErrorKind::Shape, "axis ", axis, " of shape ", x.shape, " is not 1, so it cannot go");
    }
  }
  return reshape(x, reduced_shape(x.shape, axes, false));
}

Answer squeeze_shape(const Site& site) {
  const Exprs& from = site.shape();
  Dims axes = site.axes(kAxes, from.size());
  const bool drops_all = axes.empty();
  // Runtimes disagree on an empty list, and an extent that is not known may be 1.
  if (drops_all && (site.constants(kAxes) || !symbolic::to_constants(from))) return std::nullopt;
  for (const int64_t axis : axis_range(0, from.size())) {
    if (drops_all && from[axis].is(1)) axes.push_back(axis);
    if (std::ranges::count(axes, axis) > 0 && from[axis].is_constant() && !from[axis].is(1))
      return std::nullopt;
  }
  return reduced_shape(from, axes, false);
}

constexpr uint32_t kRenames = kAlias | kReshapes | kPicks;

constexpr Row kRows[] = {
    {"Flatten", reshape_by<kFlattened>, kAll, 1, kRenames, shape_by<kFlattened>},
    {"Identity", identity, kAll, 1, kUnary | kAlias | kPicks, {nullptr, kSameDType, same_elements}},
    {"Reshape",
     reshape_to,
     kAll,
     2,
     kRenames | decided_by(1),
     {reshape_shape, kSameDType, same_elements}},
    {"Squeeze",
     squeeze,
     kAll,
     2,
     kRenames | decided_by(1),
     {squeeze_shape, kSameDType, same_elements}},
    {"Unsqueeze",
     reshape_by<kUnsqueezed>,
     kAll,
     2,
     kRenames | decided_by(1),
     {shape_by<kUnsqueezed>, kSameDType, same_elements}},
};

}  // namespace

std::span<const Row> reshape_rows() { return kRows; }

}  // namespace halcast::ops
