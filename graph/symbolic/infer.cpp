#include "graph/symbolic/infer.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/ops/lower.hpp"
#include "graph/symbolic/rules.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::symbolic {
namespace {

using DTypeRule = std::optional<DType> (*)(const Site&);

template <size_t kInput>
std::optional<DType> as_input(const Site& site) {
  return site.input(kInput).dtype;
}

template <DType kDType>
std::optional<DType> always(const Site& /*site*/) {
  return kDType;
}

std::optional<DType> as_attribute_to(const Site& site) {
  return dtype_from_onnx(site.node.get<int64_t>("to"));
}

std::optional<DType> as_attribute_dtype(const Site& site) {
  const auto* code = site.node.get_if<int64_t>("dtype");
  return code != nullptr ? dtype_from_onnx(*code) : site.input(0).dtype;
}

std::optional<DType> as_attribute_value(const Site& site) {
  const auto* value = site.node.get_if<Tensor>("value");
  return value != nullptr ? value->dtype() : DType::Float32;
}

// Where the two differ, ONNX's schemas, its inference and ONNX Runtime do not all pick the same.
std::optional<DType> as_data_and_scale(const Site& site) {
  return site.input(0).dtype == site.input(1).dtype ? site.input(0).dtype : std::nullopt;
}

struct OpRules {
  Rule shape;
  DTypeRule dtype = as_input<0>;
  Rule elements = nullptr;
};

constexpr DTypeRule kSame = as_input<0>;
constexpr DTypeRule kBool = always<DType::Bool>;
constexpr DTypeRule kInt64 = always<DType::Int64>;

// Elementwise ops are listed only where they differ from the rules that rules_for gives them.
const std::unordered_map<std::string_view, OpRules>& rule_table() {
  static const std::unordered_map<std::string_view, OpRules> table{
      {"Add", {broadcast_shape, kSame, arithmetic_elements}},
      {"Sub", {broadcast_shape, kSame, arithmetic_elements}},
      {"Mul", {broadcast_shape, kSame, arithmetic_elements}},
      {"Div", {broadcast_shape, kSame, arithmetic_elements}},
      {"Equal", {broadcast_shape, kBool, equal_elements}},
      {"Less", {broadcast_shape, kBool, order_elements}},
      {"LessOrEqual", {broadcast_shape, kBool, order_elements}},
      {"Greater", {broadcast_shape, kBool, order_elements}},
      {"GreaterOrEqual", {broadcast_shape, kBool, order_elements}},
      {"Where", {broadcast_shape, as_input<1>, where_elements}},
      {"IsNaN", {same_shape, kBool}},
      {"IsInf", {same_shape, kBool}},
      {"Identity", {same_shape, kSame, same_elements}},
      {"Cast", {same_shape, as_attribute_to, cast_elements}},
      {"CastLike", {same_shape, as_input<1>}},
      {"BitCast", {same_shape, as_attribute_to}},

      {"Reshape", {reshape_shape, kSame, same_elements}},
      {"Flatten", {flatten_shape}},
      {"Squeeze", {squeeze_shape, kSame, same_elements}},
      {"Unsqueeze", {unsqueeze_shape, kSame, same_elements}},
      {"Transpose", {transpose_shape}},
      {"Slice", {slice_shape, kSame, slice_elements}},
      {"Split", {split_shape}},
      {"Expand", {expand_shape}},
      {"DepthToSpace", {depth_to_space_shape}},
      {"SpaceToDepth", {space_to_depth_shape}},

      {"Shape", {shape_shape, kInt64, shape_elements}},
      {"Size", {scalar_shape, kInt64, size_elements}},
      {"ConstantOfShape", {constant_of_shape_shape, as_attribute_value}},
      {"EyeLike", {same_shape, as_attribute_dtype}},
      {"Range", {range_shape}},
      {"OneHot", {one_hot_shape, as_input<2>}},
      {"Concat", {concat_shape, kSame, concat_elements}},
      {"Tile", {tile_shape}},
      {"Pad", {pad_shape}},
      {"Trilu", {same_shape}},
      {"Gather", {gather_shape, kSame, gather_elements}},
      {"GatherElements", {gather_elements_shape}},
      {"GatherND", {gather_nd_shape}},

      {"ArgMax", {arg_reduce_shape, kInt64}},
      {"ArgMin", {arg_reduce_shape, kInt64}},
      {"ReduceL1", {reduce_shape}},
      {"ReduceL2", {reduce_shape}},
      {"ReduceLogSum", {reduce_shape}},
      {"ReduceLogSumExp", {reduce_shape}},
      {"ReduceMax", {reduce_shape}},
      {"ReduceMean", {reduce_shape}},
      {"ReduceMin", {reduce_shape}},
      {"ReduceProd", {reduce_shape, kSame, product_elements}},
      {"ReduceSum", {reduce_shape}},
      {"ReduceSumSquare", {reduce_shape}},

      {"MatMul", {mat_mul_shape}},
      {"Gemm", {gemm_shape}},
      {"Softmax", {same_shape}},
      {"LogSoftmax", {same_shape}},
      {"PRelu", {broadcast_shape}},
      {"GeGLU", {same_shape}},
      {"SwiGLU", {same_shape}},
      {"RotaryEmbedding", {same_shape}},
      {"BatchNormalization", {same_shape}},
      {"GroupNormalization", {same_shape}},
      {"LayerNormalization", {same_shape, as_data_and_scale}},
      {"MeanVarianceNormalization", {same_shape}},
      {"RMSNormalization", {same_shape, as_data_and_scale}},
  };
  return table;
}

std::optional<OpRules> rules_for(const Node& node, int64_t opset) {
  if (const auto found = rule_table().find(node.op_type);
      found != rule_table().end() && node.domain.empty()) {
    return found->second;
  }
  if (broadcasts(node, opset)) return OpRules{broadcast_shape};
  if (is_unary_elementwise(node)) return OpRules{same_shape};
  return std::nullopt;
}

// The number of elements, if they are of a kind to be tracked.
std::optional<size_t> tracked_count(const Facts& facts) {
  if (facts.dtype != DType::Int64 && facts.dtype != DType::Int32 && facts.dtype != DType::Bool) {
    return std::nullopt;
  }
  if (!facts.shape || facts.shape->size() > 1) return std::nullopt;
  const Expr count = facts.shape->empty() ? Expr{1} : facts.shape->front();
  if (!count.is_constant() || count.offset > int64_t{kMaxTrackedElements}) return std::nullopt;
  return count.offset;
}

bool is_plausible(const Exprs& shape) {
  return shape.size() <= kMaxRank && std::ranges::none_of(shape, [](Expr extent) {
           return extent.is_constant() && (extent.offset < 0 || extent.offset > kMaxElements);
         });
}

void apply(const OpRules& rules, const Site& site, Facts& facts) {
  facts.dtype = rules.dtype(site);
  if (!site.input(0).shape) return;
  Answer shape = rules.shape(site);
  if (!shape || !is_plausible(*shape)) return;
  facts.shape = std::move(shape);
  if (const auto count = tracked_count(facts); count && rules.elements != nullptr) {
    Answer elements = rules.elements(site);
    if (elements && elements->size() == *count) facts.elements = std::move(elements);
  }
}

}  // namespace

Facts facts_of(const Tensor& constant) {
  Facts facts{constant.dtype(), to_exprs(constant.shape())};
  const auto count = tracked_count(facts);
  if (!count) return facts;
  Exprs& elements = facts.elements.emplace();
  for (size_t at = 0; at < *count; ++at) {
    switch (constant.dtype()) {
      case DType::Int64: elements.push_back({constant.elements<int64_t>()[at]}); break;
      case DType::Int32: elements.push_back({constant.elements<int32_t>()[at]}); break;
      default: elements.push_back({constant.elements<uint8_t>()[at] != 0 ? 1 : 0});
    }
  }
  return facts;
}

const Facts& Site::input(size_t at) const {
  static const Facts nothing;
  return node.input(at) == kAbsent ? nothing : facts[node.input(at)];
}

size_t Site::axis(int64_t fallback, size_t rank) const {
  return normalize_axis(integer("axis", fallback), rank);
}

bool Site::flag(std::string_view name, bool fallback) const {
  const int64_t value = integer(name, fallback ? 1 : 0);
  if (value != 0 && value != 1) fail(ErrorKind::Invalid, name, " is neither 0 nor 1");
  return value == 1;
}

std::optional<Exprs> Site::list(std::string_view attribute, int64_t since, size_t at) const {
  if (opset < since) return to_exprs(node.get_or<Dims>(attribute, {}));
  if (node.input(at) == kAbsent) return Exprs();
  return input(at).dtype == DType::Bool ? std::nullopt : input(at).elements;
}

std::optional<Dims> Site::constant_list(std::string_view attribute, int64_t since,
                                        size_t at) const {
  const std::optional<Exprs> exprs = list(attribute, since, at);
  return exprs ? to_constants(*exprs) : std::nullopt;
}

bool has_rule(const Node& node, int64_t opset) { return rules_for(node, opset).has_value(); }

Facts infer(const Site& site) {
  Facts facts;
  const std::optional<OpRules> rules = rules_for(site.node, site.opset);
  // Only Split's outputs all follow one rule; the later ones of a norm are statistics.
  if (!rules || (site.output > 0 && !site.node.is("Split"))) return facts;
  try {
    apply(*rules, site, facts);
  } catch (const Error&) {
    facts.shape.reset();
  }
  return facts;
}

}  // namespace halcast::symbolic
