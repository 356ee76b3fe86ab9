#include "ort/fidelity.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "graph/ops/call.hpp"
#include "runtime/ops.hpp"

namespace halcast::ort {
namespace {

// Before these opsets ONNX Runtime had ops of its own under the same names, or other rules.
constexpr std::pair<std::string_view, int64_t> kFirstOpsets[]{
    {"LayerNormalization", 17}, {"OneHot", 11}, {"ThresholdedRelu", 10}};

// Ops to which the CPU provider gives other results on some values, by the dtype of input 0.
constexpr std::pair<std::string_view, DTypeSet> kDepartures[]{
    // It passes over a NaN.
    {"ArgMax", kFloats},
    {"ArgMin", kFloats},
    {"Sign", kHalves},
    {"LogSoftmax", set_of(DType::Float64)},
    {"SoftmaxCrossEntropyLoss", set_of(DType::Float64)},
    // It takes integers through floats, or overflows otherwise than halcast.
    {"Pow", kIntegers},
    {"ReduceL1", kIntegers},
    {"ReduceLogSum", kIntegers},
    {"ReduceLogSumExp", kIntegers},
    {"ReduceMean", kIntegers},
    {"ReduceProd", kIntegers},
    {"ReduceSum", kIntegers},
    {"ReduceSumSquare", kIntegers},
    {"DequantizeLinear", set_of(DType::Int32)},
    {"Shrink", kIntegers},
    // It divides in float32, and rounds an index down.
    {"QuantizeLinear", kHalves},
    {"OneHot", kFloats},
    // It adds no epsilon.
    {"MeanVarianceNormalization", kFloats},
};

// The CPU provider has 16-bit kernels for these, or runs them through bodies that start with a
// Cast. So they see their inputs rounded.
constexpr std::string_view kReadRounded[]{
    "GroupNormalization", "IsInf",  "LayerNormalization",
    "RotaryEmbedding",    "Shrink", "SoftmaxCrossEntropyLoss"};

bool is_cast(const Node& node) { return node.is("Cast") || node.is("CastLike"); }

bool holds_halves(const Graph& graph, ValueId id) {
  return id != kAbsent && graph.values[id].type.dtype && is_half(*graph.values[id].type.dtype);
}

bool may_train(const Graph& graph, const Node& dropout) {
  if (dropout.input(2) == kAbsent) return false;
  const Tensor* mode = graph.constant(dropout.input(2));
  return mode == nullptr || mode->size() != 1 || mode->elements<uint8_t>()[0] != 0;
}

}  // namespace

bool matches_cpu_provider(const Graph& graph, const Node& node) {
  for (const auto& [op, first] : kFirstOpsets) {
    if (node.is(op) && graph.opset < first) return false;
  }
  if (node.input(0) == kAbsent || node.output(0) == kAbsent) return false;
  const DType dtype = *graph.values[node.input(0)].type.dtype;
  for (const auto& [op, dtypes] : kDepartures) {
    if (node.is(op) && contains(dtypes, dtype)) return false;
  }
  // Before opset 12, the runtime leaves the mask at 0.
  if (node.is("Dropout"))
    return graph.opset < 12 ? node.output(1) == kAbsent : !may_train(graph, node);
  // What a float beyond these dtypes' range becomes depends on how the runtime was compiled.
  const DType result = *graph.values[node.output(0)].type.dtype;
  return !is_cast(node) || !is_float(dtype) || (result != DType::UInt32 && result != DType::UInt64);
}

std::vector<std::vector<size_t>> half_stretches(const Graph& graph, const Links& links) {
  Partition stretches(graph.nodes.size());
  for (size_t at = 0; at < graph.nodes.size(); ++at) {
    for (const ValueId id : graph.nodes[at].inputs) {
      if (holds_halves(graph, id) && links.writer[id] != Links::kOutside) {
        stretches.join(links.writer[id], at);
      }
    }
  }
  std::vector<std::vector<size_t>> members(graph.nodes.size());
  for (size_t at = 0; at < members.size(); ++at) members[stretches.leader_of(at)].push_back(at);
  std::erase_if(members, [](const auto& stretch) { return stretch.size() < 2; });
  return members;
}

void hold_cast_results(Graph& graph) {
  const Links links(graph);
  const auto computes = [&](size_t reader) {
    return reader != Links::kOutside && !is_cast(graph.nodes[reader]) &&
           std::ranges::count(kReadRounded, graph.nodes[reader].op_type) == 0;
  };
  for (Node& node : graph.nodes) {
    if (is_cast(node) && holds_halves(graph, node.output(0)) &&
        std::ranges::any_of(links.readers[node.output(0)], computes)) {
      node.attributes.push_back({std::string(ops::kHoldsResult), int64_t{1}});
    }
  }
}

}  // namespace halcast::ort
