#include "graph/onnx/trust.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/shape.hpp"

namespace halcast {
namespace {

// One axis of an output.
struct Question {
  const Graph& graph;
  const Node& node;
  std::span<const Type> inputs;
  size_t axis;
  const Dim& inferred;
};

bool always(const Question& /*question*/) { return true; }

// Batch and channels are safe. The other extents of a sliding window are not if two attributes both
// decide the padding, or where ceil_mode could start a window in it, which opset 22 forbade.
bool of_window(const Question& q) {
  const int64_t ceil_mode = q.node.get_or<int64_t>("ceil_mode", 0);
  if (q.axis < 2) return true;
  if (q.node.get_or<std::string>("auto_pad", "NOTSET") == "NOTSET") {
    return ceil_mode == 0 || (ceil_mode == 1 && q.graph.opset >= 22);
  }
  const Dims dilations = q.node.get_or<Dims>("dilations", {});
  return ceil_mode == 0 && q.node.find("pads") == nullptr && !q.node.is("ConvTranspose") &&
         std::ranges::count(dilations, 1) == std::ssize(dilations);
}

// A label of extent 1 broadcasts, but inference takes the first extent that it sees.
bool of_einsum(const Question& q) { return q.inputs.size() == 1 || q.inferred.extent > 1; }

// The scale of the axis, if it is known.
std::optional<float> scale_of(const Question& q, size_t rank) {
  std::vector<float> scales = q.node.get_or<std::vector<float>>("scales", {});
  const Tensor* given = q.graph.constant(q.node.input(q.graph.opset < 11 ? 1 : 2));
  if (given != nullptr && given->dtype() == DType::Float32 && given->size() > 0) {
    scales.resize(given->size());
    std::memcpy(scales.data(), given->data(), given->bytes());  // It need not be aligned.
  }
  size_t at = q.axis;
  if (const Dims* listed = q.node.get_if<Dims>("axes")) {
    const Dims axes = normalize_axes(*listed, rank);
    at = std::ranges::find(axes, static_cast<int64_t>(q.axis)) - axes.begin();
    if (at == axes.size()) return 1;
  }
  return at < scales.size() ? std::optional(scales[at]) : std::nullopt;
}

// Inference multiplies by a scale in float64, and ONNX Runtime in float32: 640 * 0.35f is 223.99999
// to one and 224 to the other.
bool of_resize(const Question& q) {
  const auto is = [&](std::string_view name, const std::string& value, bool by_default) {
    return q.node.get_or<std::string>(name, by_default ? value : "") == value;
  };
  if (q.node.input(3) != kAbsent) return is("keep_aspect_ratio_policy", "stretch", true);
  const std::optional<Shape>& from = q.inputs[0].shape;
  if (!from || q.axis >= from->size() ||
      is("coordinate_transformation_mode", "tf_crop_and_resize", false)) {
    return false;
  }
  const std::optional<float> scale = scale_of(q, from->size());
  const auto extent = static_cast<float>((*from)[q.axis].extent);
  return scale == 1.0F || (scale && q.inferred.is_fixed() &&
                           std::floor(*scale * extent) == static_cast<double>(q.inferred.extent));
}

// tests/python/test_inferred_extents.py checks every op against ONNX Runtime.
constexpr std::pair<std::string_view, bool (*)(const Question&)> kTrusted[]{
    {"AffineGrid", always},
    {"AveragePool", of_window},
    {"Bernoulli", always},
    {"BlackmanWindow", always},
    {"CenterCropPad", always},
    {"Compress", always},
    {"Conv", of_window},
    {"ConvInteger", of_window},
    {"ConvTranspose", of_window},
    {"CumProd", always},
    {"CumSum", always},
    {"DFT", always},
    {"DequantizeLinear", always},
    {"Det", always},
    {"Dropout", always},
    {"DynamicQuantizeLinear", always},
    {"Einsum", of_einsum},
    {"GRU", always},
    {"GlobalAveragePool", always},
    {"GlobalLpPool", always},
    {"GlobalMaxPool", always},
    {"GridSample", always},
    {"HammingWindow", always},
    {"HannWindow", always},
    {"Hardmax", always},
    {"InstanceNormalization", always},
    {"LRN", always},
    {"LSTM", always},
    {"LpNormalization", always},
    {"LpPool", of_window},
    {"MatMulInteger", always},
    {"MaxPool", of_window},
    {"NegativeLogLikelihoodLoss", always},
    {"NonMaxSuppression", always},
    {"NonZero", always},
    {"QLinearConv", of_window},
    {"QLinearMatMul", always},
    {"QuantizeLinear", always},
    {"RNN", always},
    {"Resize", of_resize},
    {"ReverseSequence", always},
    {"RoiAlign", always},
    {"Scatter", always},
    {"ScatterElements", always},
    {"ScatterND", always},
    {"SoftmaxCrossEntropyLoss", always},
    {"TensorScatter", always},
    {"TopK", always},
    {"Upsample", of_resize},
};

}  // namespace

void keep_agreed_extents(const Graph& graph, const Node& node, std::span<const Type> inputs,
                         Shape& inferred) {
  const auto* row =
      std::ranges::find_if(kTrusted, [&](const auto& op) { return node.is(op.first); });
  for (size_t axis = 0; axis < inferred.size(); ++axis) {
    if (row == std::end(kTrusted) || !row->second({graph, node, inputs, axis, inferred[axis]})) {
      inferred[axis] = {};
    }
  }
}

}  // namespace halcast
