#include "graph/ops/site.hpp"

#include <algorithm>

#include "graph/ops/row.hpp"

namespace halcast::ops {
namespace {

bool is_plausible(const Exprs& shape) {
  return shape.size() <= kMaxRank && std::ranges::none_of(shape, [](Expr extent) {
           return extent.is_constant() && (extent.offset < 0 || extent.offset > kMaxElements);
         });
}

Inference::Rule shape_rule(const Row* row) {
  if (row == nullptr) return nullptr;
  if (row->has(kUnary)) return same_shape;
  return row->has(kBroadcasts) ? broadcast_inputs : row->inference.shape;
}

void apply(const Row& row, const Site& site, Facts& facts) {
  const Inference& rules = row.inference;
  facts.dtype = rules.dtype != nullptr ? rules.dtype(site) : site.input(0).dtype;
  if (!site.input(0).shape) return;
  Answer shape = shape_rule(&row)(site);
  if (!shape || !is_plausible(*shape)) return;
  facts.shape = std::move(shape);
  if (const auto count = tracked_count(facts); count && rules.elements != nullptr) {
    Answer elements = rules.elements(site);
    if (elements && elements->size() == *count) facts.elements = std::move(elements);
  }
}

}  // namespace

const Facts& Site::input(size_t at) const {
  static const Facts nothing;
  return has(at) ? facts_[node.input(at)] : nothing;
}

Answer Site::list(const List& list) const {
  if (const Dims* values = as_attribute(list, SIZE_MAX)) return symbolic::to_exprs(*values);
  if (!has(list.at)) return Exprs();
  return input(list.at).dtype == DType::Bool ? std::nullopt : input(list.at).elements;
}

Dims Site::constants_of_input(size_t at) const {
  const Answer exprs = list({"", 0, at});
  std::optional<Dims> values = exprs ? symbolic::to_constants(*exprs) : std::nullopt;
  if (!values) fail(ErrorKind::Unsupported, "input ", at, " is not known before a run");
  return *std::move(values);
}

std::optional<Expr> Site::single(size_t at) const {
  const Answer& elements = input(at).elements;
  return elements && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
}

Answer Site::listed_shape(size_t at) const {
  const Facts& list = input(at);
  if (list.dtype != DType::Int64 || !list.shape || list.shape->size() != 1) return std::nullopt;
  if (list.elements) return list.elements;
  const Expr rank = list.shape->front();
  if (!rank.is_constant() || rank.offset > int64_t{kMaxRank}) return std::nullopt;
  Exprs shape(rank.offset);
  for (Expr& extent : shape) extent = symbols.unknown_extent();
  return shape;
}

Answer same_shape(const Site& site) { return site.shape(); }

Answer same_elements(const Site& site) { return site.input(0).elements; }

Answer broadcast_inputs(const Site& site) {
  Exprs shape = site.shape();
  if (site.opset < 7) return site.integer("broadcast", 0) != 0 ? Answer(shape) : std::nullopt;
  for (size_t at = 1; at < site.node.inputs.size(); ++at) {
    if (!site.input(at).shape) return std::nullopt;
    shape = symbolic::broadcast(site.symbols, std::move(shape), *site.input(at).shape);
  }
  return shape;
}

bool can_infer(const Node& node) { return shape_rule(find_row(node)) != nullptr; }

Facts infer(const Site& site) {
  Facts facts;
  const Row* const row = find_row(site.node);
  if (shape_rule(row) == nullptr || (site.output > 0 && !row->has(kOutputsAlike))) return facts;
  try {
    apply(*row, site, facts);
  } catch (const Error&) {
    facts.shape.reset();
  }
  return facts;
}

}  // namespace halcast::ops
