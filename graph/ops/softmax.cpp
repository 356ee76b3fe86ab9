// Softmax, and the losses that are built on it.
#include <optional>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

// Before opset 13, all the axes from `axis` on form one row.
Dims softmax_axes(const Call& call) {
  const size_t rank = call.input(0).rank();
  const size_t axis = call.axis(call.opset < 13 ? 1 : -1, rank);
  return axis_range(axis, call.opset < 13 ? rank : axis + 1);
}

Array softmax(const Call& call) {
  const Array x = widen(call.input(0));
  const Dims axes = softmax_axes(call);
  const Array e = exp(x - largest(x, axes));
  return held_as(e * (1 / sum(e, axes)), call.input(0).dtype);
}

// Maps any of the scores that it was made from to its log-probability.
struct LogSoftmax {
  LogSoftmax(const Array& scores, Ints axes)
      : peak(largest(scores, axes)), log_total(log_sum_exp_below_zero(scores - peak, axes)) {}

  Array operator()(const Array& scores) const { return scores - peak - log_total; }

  Array peak;
  Array log_total;
};

Array log_softmax(const Call& call) {
  const Array x = widen(call.input(0));
  return held_as(LogSoftmax(x, softmax_axes(call))(x), call.input(0).dtype);
}

// A loss's labels, shaped [N, 1, ...]. Ignored ones are replaced by 0.
struct Labels {
  Array classes;
  std::optional<Array> counted;
};

Labels labels_of(const Call& call) {
  const Array& scores = call.input(0);
  require_rank("the input", scores, 2);
  Sizes shape = scores.shape;
  shape.erase(shape.begin() + 1);
  require_shape("the target", call.input(1, kIndices), shape);
  const Array classes = unsqueeze(call.input(1), 1);
  const int64_t* ignored = call.node.get_if<int64_t>("ignore_index");
  if (ignored == nullptr) return {classes};
  const Array counted = not_equal(cast(classes, DType::Int64), *ignored);
  return {where(counted, classes, 0), counted};
}

// Weighs and reduces the log-probabilities of the labels.
Array loss(const Call& call, const Labels& labels, const Array& picked) {
  Array weights = expand(like(picked, 1), picked.shape);
  if (call.has(2)) {
    require_shape("weight", call.peer(2), {call.input(0).shape[1]});
    weights = widen(gather(call.input(2), labels.classes, 0));
  }
  Array losses = -picked * weights;
  if (labels.counted) {
    losses = where(*labels.counted, losses, 0);
    weights = where(*labels.counted, weights, 0);
  }
  const std::string_view mode = call.choice("reduction", {"mean", "sum", "none"});
  if (mode == "none") return held_as(reshape(losses, call.input(1).shape), call.input(0).dtype);
  const Dims axes = axis_range(0, picked.rank());
  const Array total = mode == "sum" ? sum(losses, axes) : sum(losses, axes) / sum(weights, axes);
  return held_as(reshape(total, {}), call.input(0).dtype);
}

Array negative_log_likelihood(const Call& call) {
  const Labels labels = labels_of(call);
  return loss(call, labels, widen(gather_elements(call.input(0), labels.classes, 1)));
}

// Picks the scores first, so that all the log-probabilities exist only if they are an output.
Arrays softmax_cross_entropy(const Call& call) {
  const Array& scores = call.input(0);
  const Labels labels = labels_of(call);
  const Array wide = widen(scores);
  const LogSoftmax log_probability(wide, Dims{1});
  return {loss(call, labels, log_probability(widen(gather_elements(scores, labels.classes, 1)))),
          held_as(log_probability(wide), scores.dtype)};
}

constexpr Row kRows[] = {
    {"LogSoftmax", log_softmax, kFloats, 1, kHeavy, same_shape},
    {"NegativeLogLikelihoodLoss", negative_log_likelihood, kFloats, 3},
    {"Softmax", softmax, kFloats, 1, kHeavy, same_shape},
    {"SoftmaxCrossEntropyLoss", softmax_cross_entropy, kFloats, 3},
};

}  // namespace

std::span<const Row> softmax_rows() { return kRows; }

}  // namespace halcast::ops
