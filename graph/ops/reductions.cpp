// Reductions along axes.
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

Array log_sum_exp(const Array& x, Ints axes) {
  const Array real = as_real(x);
  const Array peak = largest(real, axes);
  return log_sum_exp_below_zero(real - where(is_inf(peak), 0, peak), axes) + peak;
}

Answer product_elements(const Site& site) {
  const Facts& input = site.input(0);
  if (input.dtype != DType::Int64 || !input.elements) return std::nullopt;
  return Exprs{site.symbols.product(*input.elements)};
}

constexpr uint32_t kAlongAxes = kHeavy | decided_by(1);

constexpr Row kRows[] = {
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
};

}  // namespace

std::span<const Row> reduction_rows() { return kRows; }

}  // namespace halcast::ops
