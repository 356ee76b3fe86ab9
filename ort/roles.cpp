// ONNX Runtime fuses some patterns only after providers have chosen. Those around convolutions and
// quantised products are left to it. halcast's own normalisations and activations are faster than
// its fused ones, so those are taken.
#include "ort/roles.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>

#include "graph/ops/row.hpp"
#include "graph/ops/support.hpp"
#include "ort/fidelity.hpp"

namespace halcast::ort {
namespace {

using Ops = std::span<const std::string_view>;

// These lists describe ONNX Runtime's own fusions.
// clang-format off
constexpr std::string_view kProducts[]{"MatMul"};
constexpr std::string_view kQuantizers[]{
    "QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"};

// A result that ONNX Runtime holds in a form of its own, and the ops that it can apply in that
// form.
struct Epilogue {
  Ops heads;
  Ops tails;
};

constexpr std::string_view kConvolutions[]{"Conv", "MaxPool", "AveragePool"};
constexpr std::string_view kInBlockedLayout[]{
    "Add", "Sum", "Mul", "Relu", "LeakyRelu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh",
    "Concat", "Resize", "Transpose", "BatchNormalization", "GlobalAveragePool", "GlobalMaxPool"};
constexpr std::string_view kIntegerProducts[]{"MatMulInteger", "ConvInteger"};
constexpr std::string_view kRescaling[]{"Cast", "Mul"};
// clang-format on
constexpr Epilogue kEpilogues[]{{kConvolutions, kInBlockedLayout}, {kIntegerProducts, kRescaling}};

constexpr int64_t kMaxShapeElements = kMaxRank;

bool is_any(const Node& node, Ops ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.is(op); });
}

bool swaps_last_axes(const Dims& order) {
  Dims swapped(order.size());
  std::iota(swapped.begin(), swapped.end(), 0);
  if (order.size() > 1) std::swap(swapped[order.size() - 2], swapped.back());
  return order == swapped;
}

bool can_run(const Graph& graph, const Node& node) {
  const auto has_dtype = [&](ValueId id) { return id == kAbsent || graph.values[id].type.dtype; };
  return graph.opset >= kOldestOpset && graph.opset <= kNewestOpset && !node.is("If") &&
         !ops::is_opaque(node) && is_supported(node) &&
         std::ranges::all_of(node.inputs, has_dtype) &&
         std::ranges::all_of(node.outputs, has_dtype) && matches_cpu_provider(graph, node);
}

class Judge {
 public:
  Judge(const Graph& graph, const Links& links)
      : graph_(graph), links_(links), on_shapes_(graph.nodes.size()) {}

  std::vector<Role> roles() {
    for (const Node& node : graph_.nodes) {
      on_shapes_[roles_.size()] = computes_shape(node);
      roles_.push_back(role_of(node));
    }
    for (const Epilogue& epilogue : kEpilogues) leave(epilogue);
    leave_quantized();
    return roles_;
  }

 private:
  // Whether a node for which `test` holds writes one of the node's inputs, or reads an output.
  template <typename Test>
  bool follows(const Node& node, const Test& test) const {
    return std::ranges::any_of(node.inputs, [&](ValueId id) {
      return id != kAbsent && links_.writer[id] != Links::kOutside && test(links_.writer[id]);
    });
  }
  template <typename Test>
  bool precedes(const Node& node, const Test& test) const {
    return std::ranges::any_of(node.outputs, [&](ValueId id) {
      return id != kAbsent && std::ranges::any_of(links_.readers[id], [&](size_t reader) {
               return reader != Links::kOutside && test(reader);
             });
    });
  }
  std::function<bool(size_t)> one_of(Ops ops) const {
    return [this, ops](size_t node) { return is_any(graph_.nodes[node], ops); };
  }

  bool computes_shape(const Node& node) const {
    if (ops::has_trait(node, ops::kReadsShape)) return true;
    return !ops::has_trait(node, ops::kGrows) && std::ranges::all_of(node.inputs, [&](ValueId id) {
      if (id == kAbsent) return true;
      if (const Tensor* constant = graph_.constant(id))
        return constant->size() <= kMaxShapeElements;
      return links_.writer[id] != Links::kOutside && on_shapes_[links_.writer[id]];
    });
  }

  // A scale on either side of a product, or a transposed operand.
  bool joins_product(const Node& node) const {
    const bool before = precedes(node, one_of(kProducts));
    if (node.is("Transpose")) {
      const Dims* order = node.get_if<Dims>("perm");
      return before && order != nullptr && swaps_last_axes(*order);
    }
    const auto is_scalar = [&](ValueId id) {
      return graph_.constant(id) != nullptr && graph_.constant(id)->size() == 1;
    };
    return (node.is("Mul") || node.is("Div")) && std::ranges::any_of(node.inputs, is_scalar) &&
           (before || follows(node, one_of(kProducts)));
  }

  Role role_of(const Node& node) const {
    if (!can_run(graph_, node)) return Role::Foreign;
    if (on_shapes_[roles_.size()] || joins_product(node)) return Role::Free;
    if (ops::has_trait(node, ops::kAlias)) return Role::Alias;
    if (ops::has_trait(node, ops::kCopies)) return Role::Copy;
    return ops::has_trait(node, ops::kHeavy) ? Role::Heavy : Role::Light;
  }

  // A pool to one pixel is ours if no convolution follows, as the blocked layout ends there anyway.
  void leave(const Epilogue& epilogue) {
    std::vector<bool> inside(graph_.nodes.size());
    for (size_t at = 0; at < inside.size(); ++at) {
      const Node& node = graph_.nodes[at];
      if (node.is("GlobalAveragePool") && !precedes(node, one_of(epilogue.heads))) continue;
      inside[at] = is_any(node, epilogue.heads) ||
                   (is_any(node, epilogue.tails) &&
                    follows(node, [&](size_t writer) -> bool { return inside[writer]; }));
      const bool reorders = node.is("Transpose") && precedes(node, one_of(epilogue.heads));
      if (inside[at] || reorders) roles_[at] = Role::Foreign;
    }
  }

  // A foreign op between quantisers becomes an integer op, if they are still there to be seen.
  void leave_quantized() {
    const std::vector<Role> before = roles_;
    const auto is_foreign = [&](size_t node) { return before[node] == Role::Foreign; };
    for (size_t at = 0; at < roles_.size(); ++at) {
      const Node& node = graph_.nodes[at];
      if (!is_any(node, kQuantizers)) continue;
      if (precedes(node, is_foreign) || (node.is("QuantizeLinear") && follows(node, is_foreign))) {
        roles_[at] = Role::Foreign;
      }
    }
  }

  const Graph& graph_;
  const Links& links_;
  std::vector<bool> on_shapes_;
  std::vector<Role> roles_;
};

}  // namespace

std::vector<Role> assign_roles(const Graph& graph, const Links& links) {
  return Judge(graph, links).roles();
}

}  // namespace halcast::ort
