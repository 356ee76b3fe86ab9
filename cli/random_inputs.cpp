#include "cli/random_inputs.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "cli/held_view.hpp"
#include "graph/ops/row.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::cli {
namespace {

using Range = RandomInputs::Range;

constexpr int64_t kUsualEnd = 100;
constexpr int64_t kUnbounded = Range().end;

// D is Dim or Dimension.
template <typename D>
Dims bind_shape(const std::vector<D>& shape, const Extents& extents) {
  Dims bound;
  for (const D& dim : shape) {
    const auto named = extents.find(dim.name);
    const int64_t chosen = named != extents.end() ? named->second : kDefaultExtent;
    bound.push_back(dim.extent >= 0 ? dim.extent : chosen);
  }
  return bound;
}

// Works back from each index and divisor to the values that it is made of.
class RangeFinder {
 public:
  RangeFinder(const Graph& graph, const Extents& extents)
      : graph_(graph), extents_(extents), ranges_(graph.values.size()) {
    for (const Port& input : graph.inputs) input_types_[input.value] = &input.type;
    std::vector<const Node*> nodes;
    for_each_node(graph, [&](const Node& node) { nodes.push_back(&node); });
    std::for_each(nodes.rbegin(), nodes.rend(), [&](const Node* node) { visit(*node); });
  }

  Range range_of(ValueId value) const { return ranges_[value]; }

 private:
  void visit(const Node& node) {
    if (!ops::has_trait(node, ops::kBounded)) {
      for (const ValueId output : node.outputs) {
        if (output != kAbsent) pass_back(node, ranges_[output]);
      }
    }
    if (ops::has_trait(node, ops::kDivides)) narrow(node.input(1), {.low = 1});
    if (ops::has_trait(node, ops::kIndexes)) {
      narrow(node.input(1), {.end = indexed_extent(node)});
    }
  }

  void pass_back(const Node& node, Range range) {
    if (ops::has_trait(node, ops::kPicks)) return narrow(node.input(0), range);
    // Of an index that is computed, the least operands are the likeliest to be valid.
    if (!node.is("Concat") && range.end != kUnbounded) range.end = 1;
    for (const ValueId input : node.inputs) narrow(input, range);
  }

  void narrow(ValueId value, Range range) {
    if (value == kAbsent) return;
    Range& known = ranges_[value];
    known = {std::max(known.low, range.low), std::min(known.end, range.end)};
  }

  // Empty if the model does not say.
  Dims shape_of(ValueId value) const {
    if (value == kAbsent) return {};
    if (const Tensor* constant = graph_.constant(value)) return constant->shape();
    const auto input = input_types_.find(value);
    const Type& type = input != input_types_.end() ? *input->second : graph_.values[value].type;
    return type.shape ? bind_shape(*type.shape, extents_) : Dims();
  }

  // The least among the axes that a gather indexes, or 1 if that is unknown.
  int64_t indexed_extent(const Node& node) const {
    const Dims data = shape_of(node.input(0));
    const Dims indices = shape_of(node.input(1));
    const bool nd = node.is("GatherND");
    const auto rank = std::ssize(data);
    int64_t first = node.get_or<int64_t>(nd ? "batch_dims" : "axis", 0);
    if (first < 0) first += rank;
    if (first < 0 || first >= rank) return 1;
    const int64_t depth = !nd ? 1 : indices.empty() ? rank : indices.back();
    return std::ranges::min(Ints(data).subspan(first, std::clamp<int64_t>(depth, 1, rank - first)));
  }

  const Graph& graph_;
  const Extents& extents_;
  std::vector<Range> ranges_;
  std::unordered_map<ValueId, const Type*> input_types_;
};

template <typename Float>
Tensor random_floats(DType dtype, const Dims& shape, std::mt19937_64& random) {
  constexpr int kDigits = std::numeric_limits<Float>::digits;
  Tensor tensor(dtype, shape);
  for (Float& element : tensor.elements<Float>()) {
    element = static_cast<Float>((random() >> (64 - kDigits)) + 1) / (uint64_t{1} << kDigits);
  }
  return tensor;
}

Tensor random_integers(DType dtype, const Dims& shape, Range range, std::mt19937_64& random) {
  const int size = size_of(dtype);
  const int bits = dtype == DType::Bool ? 1 : std::min(8 * size - (is_signed(dtype) ? 1 : 0), 62);
  const int64_t end = std::min(range.end == kUnbounded ? kUsualEnd : range.end, int64_t{1} << bits);
  const uint64_t count = std::max<int64_t>(end - range.low, 1);
  Tensor tensor(dtype, shape);
  for (size_t at = 0; at < tensor.bytes(); at += size) {
    const uint64_t element = range.low + random() % count;
    std::memcpy(static_cast<char*>(tensor.data()) + at, &element, size);
  }
  return tensor;
}

}  // namespace

RandomInputs::RandomInputs(const Graph& graph, Extents extents, uint64_t seed)
    : extents_(std::move(extents)), random_(seed) {
  const RangeFinder finder(graph, extents_);
  for (const Port& input : graph.inputs) ranges_[input.name] = finder.range_of(input.value);
}

Tensor RandomInputs::make(const TensorInfo& input) {
  if (!input.shape) fail(ErrorKind::Invalid, "the model gives it no shape; feed it with -i");
  const Dims shape = bind_shape(*input.shape, extents_);
  const DType dtype = input.dtype;
  if (!is_float(dtype)) return random_integers(dtype, shape, ranges_[input.name], random_);
  if (dtype == DType::Float64) return random_floats<double>(dtype, shape, random_);
  Tensor floats = random_floats<float>(DType::Float32, shape, random_);
  return is_half(dtype) ? cast_to(dtype, floats.view()) : floats;
}

}  // namespace halcast::cli
