#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/passes/passes.hpp"
#include "graph/passes/reshapes.hpp"
#include "runtime/shape.hpp"

namespace halcast::passes {
namespace {

// Each SequenceAt makes a whole Split before the repeats merge, so longer sequences are sliced.
constexpr int64_t kMaxSplitOutputs = 16;

// Where the parts of a sequence lie on the axis that was split.
struct Parts {
  int64_t extent = 0;
  int64_t count = 0;
  int64_t size = 0;  // Of each but the last, unless they are listed.
  Dims listed;

  int64_t start(int64_t part) const {
    if (listed.empty()) return std::min(part * size, extent);
    return std::accumulate(listed.begin(), listed.begin() + part, int64_t{0});
  }
};

std::optional<Dims> constants_in(const symbolic::Facts& list) {
  return list.elements && list.dtype != DType::Bool ? symbolic::to_constants(*list.elements)
                                                    : std::nullopt;
}

std::optional<Parts> parts_of(const ops::Site& split, size_t axis) {
  const std::optional<Dims> sizes = constants_in(split.input(1));
  if (!sizes || sizes->empty() || std::ranges::min(*sizes) < 0 ||
      std::ranges::max(*sizes) > kMaxElements / std::ssize(*sizes)) {
    return std::nullopt;
  }
  if (!split.input(1).shape->empty()) return Parts{.count = std::ssize(*sizes), .listed = *sizes};
  const symbolic::Expr extent = split.shape()[axis];
  const int64_t size = sizes->front();
  if (!extent.is_constant() || size == 0) return std::nullopt;
  return Parts{extent.offset, (extent.offset + size - 1) / size, size};
}

void become_split(Rewriter& rewriter, Node& node, ValueId source, int64_t axis, const Parts& parts,
                  int64_t position) {
  Dims sizes;
  for (int64_t at = 0; at < parts.count; ++at) {
    sizes.push_back(parts.start(at + 1) - parts.start(at));
  }
  Node split{.name = node.name};
  become_listed(rewriter, split, "Split", source, "split", sizes);
  split.attributes.push_back({"axis", axis});
  rewriter.replace(node, {rewriter.insert(std::move(split), sizes.size())[position]});
}

}  // namespace

// SequenceAt(SplitToSequence(x), constant) -> an output of Split(x), a Slice or a Gather.
bool resolve_sequence_at(Rewriter& rewriter, Node& node) {
  if (!matches(node, "SequenceAt", 2)) return false;
  const Node* split = rewriter.producer(node.inputs[0]);
  if (split == nullptr || !split->is("SplitToSequence")) return false;
  const ops::Site site = rewriter.site(*split);
  const std::optional<Dims> positions = constants_in(rewriter.site(node).input(1));
  if (!site.input(0).shape || !positions || positions->size() != 1) return false;
  const ValueId source = split->inputs[0];
  const auto axis = static_cast<int64_t>(site.axis(0, site.shape().size()));
  int64_t position = positions->front();
  const auto constant = [&](int64_t value) {
    return rewriter.add_constant(int64_list(Dims{value}));
  };

  Node view{.name = node.name};
  if (split->input(1) == kAbsent) {
    const Dims shape(site.integer("keepdims", 1) != 0 ? 1 : 0, 1);
    view.op_type = "Gather";
    view.inputs = {source, rewriter.add_constant(tensor_of(DType::Int64, shape, &position))};
    view.attributes = {{"axis", axis}};
  } else {
    const std::optional<Parts> parts = parts_of(site, axis);
    if (!parts || position < -parts->count || position >= parts->count) return false;
    if (position < 0) position += parts->count;
    if (parts->count <= kMaxSplitOutputs) {
      become_split(rewriter, node, source, axis, *parts, position);
      return true;
    }
    view.op_type = "Slice";
    view.inputs = {source, constant(parts->start(position)), constant(parts->start(position + 1)),
                   constant(axis)};
  }
  rewriter.replace(node, rewriter.insert(std::move(view), 1));
  return true;
}

}  // namespace halcast::passes
