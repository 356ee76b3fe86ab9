// The C interface: each call checks its plain arguments, names a formula, and catches what it
// throws.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string_view>

#include "halcast/halcast.h"
#include "runtime/api/direct.hpp"
#include "runtime/api/planned.hpp"
#include "runtime/api/status.hpp"
#include "runtime/custom_ops.hpp"
#include "runtime/fail.hpp"
#include "runtime/terms/operators.hpp"
#include "runtime/terms/statistics.hpp"

namespace halcast::api {
namespace {

using Inputs = std::span<const Array>;

template <typename Work>
halcast_status guarded(const halcast_context* context, const Work& work) {
  try {
    if (context != nullptr && context->threads < 0) {
      fail(ErrorKind::Invalid, "threads is ", context->threads, "; give 0 for all cores");
    }
    work();
    return HALCAST_OK;
  } catch (...) {
    return report_current_exception();
  }
}

void require(const void* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::Invalid, name, " is null");
}

// Parameters: the op.
Array map_formula(Inputs inputs, const Request& request) {
  const auto op = static_cast<Op>(request.parameters[0]);
  return op == Op::Cast ? cast(inputs[0], dtype_of(*request.out)) : map(op, inputs);
}

// Parameters: the op, and the bits of alpha.
Array alpha_formula(Inputs inputs, const Request& request) {
  const auto op = static_cast<Op>(request.parameters[0]);
  const auto alpha = std::bit_cast<double>(request.parameters[1]);
  const DType dtype = inputs[0].dtype;
  check_operand(op, dtype, 1, inputs[1].dtype);
  if (is_float(dtype)) return cast(map(op, widen(inputs[0]), alpha * widen(inputs[1])), dtype);
  if (alpha != std::trunc(alpha) || std::abs(alpha) > 0x1p53) {
    fail(ErrorKind::Invalid, "alpha is ", std::to_string(alpha), ", but for ", dtype,
         " it must be whole and at most 2^53 in size");
  }
  return map(op, inputs[0], static_cast<int64_t>(alpha) * inputs[1]);
}

halcast_status with_alpha(const halcast_context* context, halcast_op op,
                          std::array<const halcast_view*, 2> inputs, double alpha,
                          const halcast_view* out) {
  if (alpha == 1) return halcast_map(context, op, inputs.data(), 2, out);
  const std::array<int64_t, 2> parameters{op, std::bit_cast<int64_t>(alpha)};
  return guarded(context,
                 [&] { run_planned(context, {alpha_formula, parameters, inputs, out, true}); });
}

template <Array (*kGather)(const Array&, const Array&, int64_t)>
halcast_status gather_with(const halcast_context* context,
                           std::array<const halcast_view*, 2> inputs, int64_t parameter,
                           const halcast_view* out) {
  const Formula formula = [](Inputs arrays, const Request& request) {
    return kGather(arrays[0], arrays[1], request.parameters[0]);
  };
  return guarded(context, [&] { run_planned(context, {formula, {&parameter, 1}, inputs, out}); });
}

Array arg_reduce(Op op, const Array& x, Ints axes, bool keep_dims) {
  if (axes.size() == 1) return arg_extremum(op, x, axes[0], keep_dims);
  if (normalize_axes(axes, x.rank()).size() != x.rank()) {
    fail(ErrorKind::Shape, "argmin and argmax take one axis or all, not ", axes);
  }
  return reshape(arg_extremum(op, reshape(x, {x.size()}), 0, false),
                 Sizes(keep_dims ? x.rank() : 0, 1));
}

// Parameters: the reduction, then the axes.
Array reduce_formula(Inputs inputs, const Request& request) {
  const int64_t kind = request.parameters[0];
  const DType given = inputs[0].dtype;
  const DType out = dtype_of(*request.out);
  const bool widens = (kind == HALCAST_SUM || kind == HALCAST_PROD || kind == HALCAST_MEAN) &&
                      size_of(out) >= std::max(size_of(given), 4) &&
                      is_float(out) >= is_float(given);
  const Array x = widens ? cast(inputs[0], out) : inputs[0];
  const Ints axes = request.parameters.subspan(1);
  const bool keep_dims = shape_of(*request.out).size() == x.rank();
  switch (kind) {
    case HALCAST_SUM: return reduce(Op::Add, x, axes, keep_dims);
    case HALCAST_PROD: return reduce(Op::Mul, x, axes, keep_dims);
    case HALCAST_MIN: return reduce(Op::Min, x, axes, keep_dims);
    case HALCAST_MAX: return reduce(Op::Max, x, axes, keep_dims);
    case HALCAST_MEAN: return mean(x, axes, keep_dims);
    case HALCAST_ARGMIN: return arg_reduce(Op::Min, x, axes, keep_dims);
    case HALCAST_ARGMAX: return arg_reduce(Op::Max, x, axes, keep_dims);
    default: fail(ErrorKind::Invalid, "there is no reduction ", kind);
  }
}

}  // namespace

// C linkage makes these the header's functions, whatever the namespace.
extern "C" {

const char* halcast_last_error() { return last_error(); }

halcast_status halcast_broadcast_shape(const halcast_view* const* views, int count, int64_t* shape,
                                       int32_t* rank) {
  return guarded(nullptr, [&] {
    if (count < 0) fail(ErrorKind::Invalid, "count is negative: ", count);
    if (count > 0) require(views, "views");
    require(rank, "rank");
    Dims result;
    for (int at = 0; at < count; ++at) {
      if (!is_readable(views[at])) fail_on_view(views[at], at);
      result = broadcast_shape(result, shape_of(*views[at]));
    }
    element_count(result);
    if (!result.empty()) require(shape, "shape");
    std::ranges::copy(result, shape);
    *rank = static_cast<int32_t>(result.size());
  });
}

halcast_status halcast_find_op(const char* name, halcast_op* op) {
  return guarded(nullptr, [&] {
    require(name, "name");
    require(op, "op");
    const auto ops = std::span(kOps).first(HALCAST_OP_COUNT);
    const auto found = std::ranges::find(ops, std::string_view(name), &OpInfo::name);
    const OpInfo* const info = found != ops.end() ? &*found : find_custom_op(name);
    if (info == nullptr) fail(ErrorKind::Invalid, "there is no op named \"", name, "\"");
    *op = static_cast<halcast_op>(info->op);
  });
}

halcast_status halcast_map(const halcast_context* context, halcast_op op,
                           const halcast_view* const* inputs, int count, const halcast_view* out) {
  return guarded(context, [&] {
    if ((op < 0 || op >= HALCAST_OP_COUNT) && find_custom_op(op) == nullptr)
      fail(ErrorKind::Invalid, "there is no op ", op);
    const OpInfo& info = info_of(static_cast<Op>(op));
    if (count != info.arity) {
      fail(ErrorKind::Invalid, info.name, " takes ", info.arity, " inputs, not ", count);
    }
    require(inputs, "inputs");
    const Views views(inputs, info.arity);
    if (try_direct(info.op, views, out)) return;
    const int64_t parameter = op;
    run_planned(context, {map_formula, {&parameter, 1}, views, out, true});
  });
}

halcast_status halcast_add_alpha(const halcast_context* context, const halcast_view* a,
                                 const halcast_view* b, double alpha, const halcast_view* out) {
  return with_alpha(context, HALCAST_ADD, {a, b}, alpha, out);
}

halcast_status halcast_subtract_alpha(const halcast_context* context, const halcast_view* a,
                                      const halcast_view* b, double alpha,
                                      const halcast_view* out) {
  return with_alpha(context, HALCAST_SUBTRACT, {a, b}, alpha, out);
}

halcast_status halcast_gather(const halcast_context* context, const halcast_view* data,
                              const halcast_view* indices, int64_t axis, const halcast_view* out) {
  return gather_with<gather>(context, {data, indices}, axis, out);
}

halcast_status halcast_gather_elements(const halcast_context* context, const halcast_view* data,
                                       const halcast_view* indices, int64_t axis,
                                       const halcast_view* out) {
  return gather_with<gather_elements>(context, {data, indices}, axis, out);
}

halcast_status halcast_gather_nd(const halcast_context* context, const halcast_view* data,
                                 const halcast_view* indices, int64_t batch_dims,
                                 const halcast_view* out) {
  return gather_with<gather_nd>(context, {data, indices}, batch_dims, out);
}

halcast_status halcast_reduce(const halcast_context* context, halcast_reduction reduction,
                              const halcast_view* x, const int64_t* axes, int axis_count,
                              const halcast_view* out) {
  return guarded(context, [&] {
    if (!is_readable(x)) fail_on_view(x, 0);
    const int count = axes == nullptr ? x->rank : axis_count;
    if (count < 0 || count > x->rank) {
      fail(ErrorKind::Shape, "cannot reduce ", count, " axes of shape ", shape_of(*x));
    }
    SmallVector<int64_t, kMaxRank + 1> parameters{reduction};
    for (int at = 0; at < count; ++at) parameters.push_back(axes == nullptr ? at : axes[at]);
    run_planned(context, {reduce_formula, parameters, {&x, 1}, out});
  });
}

}  // extern "C"

}  // namespace halcast::api
