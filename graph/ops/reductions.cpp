// Reductions, and the softmax and losses that are built on them.
#include <algorithm>

#include "graph/ops/arrays.hpp"
#include "graph/ops/row.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::ops {
namespace {

// The axes that a Reduce op runs along, and whether it keeps them.
struct Reduced {
  Reduced(const Arguments& node, size_t rank)
      : axes(node.axes({"axes", node.node.is("ReduceSum") ? 13 : 18, 1}, rank)),
        keeps(node.flag("keepdims", true)) {
    if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = axis_range(0, rank);
  }

  Dims axes;
  bool keeps;
};

Answer reduction_shape(const Site& site) {
  const auto [axes, keeps] = Reduced(site, site.shape().size());
  return reduced_shape(site.shape(), axes, keeps);
}

// Applies a formula that keeps the reduced axes, then drops them if asked.
template <Array (*formula)(const Array&, Ints)>
Array reduction(const Call& call) {
  const Array& x = call.input(0);
  const auto [axes, keeps] = Reduced(call, x.rank());
  return reshape(held_as(formula(x, axes), x.dtype), reduced_shape(x.shape, axes, keeps));
}

template <Op op>
Array plain(const Array& x, Ints axes) {
  return reduce(op, x, axes, true);
}

Array sum(const Array& x, Ints axes) { return plain<Op::Add>(x, axes); }
Array largest(const Array& x, Ints axes) { return plain<Op::Max>(x, axes); }

// For results that are irrational, and so cannot be found in integers.
Array as_real(const Array& x) { return is_float(x.dtype) ? widen(x) : cast(x, DType::Float64); }

Array average(const Array& x, Ints axes) { return mean(x, axes); }

Array mean_reduction(const Call& call) {
  if (call.input(0).size() == 0) call.require_specification();  // ONNX Runtime gives 0, not NaN.
  return reduction<average>(call);
}

// Whether ONNX Runtime passes over a NaN depends on where it lies.
template <Op op>
Array extremum(const Call& call) {
  return call.refusing_nan(reduction<plain<op>>(call));
}

Array l1_norm(const Array& x, Ints axes) { return sum(abs(x), axes); }

Array sum_of_squares(const Array& x, Ints axes) {
  const Array wide = widen(x);
  return sum(wide * wide, axes);
}

// Squares are summed in a type that has the range for them. Float64 has none above it, so extreme
// rows are scaled by a power of two, which is exact.
Array l2_norm(const Array& x, Ints axes) {
  if (x.dtype == DType::Float16) return sqrt(sum_of_squares(x, axes));
  if (x.dtype != DType::Float64) return sqrt(sum_of_squares(cast(x, DType::Float64), axes));
  const Array peak = largest(abs(x), axes);
  const Array scale = where(peak > 0x1p400, 0x1p-600, where(peak < 0x1p-400, 0x1p600, like(x, 1)));
  return sqrt(sum_of_squares(x * scale, axes)) / scale;
}

Array log_sum(const Array& x, Ints axes) { return log(sum(as_real(x), axes)); }

// log(sum(exp(x))) for rows whose largest element is 0. Where that element's 1 is most of the sum,
// the rest are summed without it, since 1 + 1e-8 is 1 in float32.
Array log_sum_exp_below_zero(const Array& x, Ints axes) {
  const Array e = exp(x);
  const Array total = sum(e, axes);
  return log1p(where(total < 1.5, sum(where(e < 1, e, 0), axes), total - 1));
}

Array log_sum_exp(const Array& x, Ints axes) {
  const Array real = as_real(x);
  const Array peak = largest(real, axes);
  return log_sum_exp_below_zero(real - where(is_inf(peak), 0, peak), axes) + peak;
}

template <Op op>
Array arg_reduction(const Call& call) {
  const Array& x = call.input(0);
  return arg_extremum(op, x, static_cast<int64_t>(call.axis(0, x.rank())),
                      call.flag("keepdims", true), call.flag("select_last_index"));
}

Answer arg_reduction_shape(const Site& site) {
  const auto axis = static_cast<int64_t>(site.axis(0, site.shape().size()));
  return reduced_shape(site.shape(), {&axis, 1}, site.flag("keepdims", true));
}

Answer product_elements(const Site& site) {
  const Facts& input = site.input(0);
  if (input.dtype != DType::Int64 || !input.elements) return std::nullopt;
  return Exprs{site.symbols.product(*input.elements)};
}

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

constexpr uint32_t kAlongAxes = kHeavy | decided_by(1);
constexpr Inference kLocates{arg_reduction_shape, always<DType::Int64>};

constexpr Row kRows[] = {
    {"ArgMax", arg_reduction<Op::Max>, kNumbers, 1, kBounded, kLocates},
    {"ArgMin", arg_reduction<Op::Min>, kNumbers, 1, kBounded, kLocates},
    {"LogSoftmax", log_softmax, kFloats, 1, kHeavy, same_shape},
    {"NegativeLogLikelihoodLoss", negative_log_likelihood, kFloats, 3},
    {"ReduceL1", reduction<l1_norm>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceL2", reduction<l2_norm>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceLogSum", reduction<log_sum>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceLogSumExp", reduction<log_sum_exp>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceMax", extremum<Op::Max>, kAll, 2, kAlongAxes, reduction_shape},
    {"ReduceMean", mean_reduction, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceMin", extremum<Op::Min>, kAll, 2, kAlongAxes, reduction_shape},
    {"ReduceProd",
     reduction<plain<Op::Mul>>,
     kNumbers,
     2,
     kAlongAxes,
     {reduction_shape, kSameDType, product_elements}},
    {"ReduceSum", reduction<sum>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"ReduceSumSquare", reduction<sum_of_squares>, kNumbers, 2, kAlongAxes, reduction_shape},
    {"Softmax", softmax, kFloats, 1, kHeavy, same_shape},
    {"SoftmaxCrossEntropyLoss", softmax_cross_entropy, kFloats, 3},
};

}  // namespace

std::span<const Row> reduction_rows() { return kRows; }

}  // namespace halcast::ops
