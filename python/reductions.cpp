// The reductions, with NumPy's rules for dtypes and empty axes.
#include <algorithm>
#include <array>

#include "python/call.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

struct Reducer {
  const char* name;
  halcast_reduction code;
  const char* doc;

  bool locates() const { return code == HALCAST_ARGMIN || code == HALCAST_ARGMAX; }
  bool selects() const { return code == HALCAST_MIN || code == HALCAST_MAX || locates(); }
};

constexpr auto kReducers = std::to_array<Reducer>({
    {"sum", HALCAST_SUM, "The sum along the axes, or along all. Integers add in 64 bits."},
    {"prod", HALCAST_PROD, "The product along the axes, or along all. Integers use 64 bits."},
    {"min", HALCAST_MIN, "The least element along the axes, or of all. NaN propagates."},
    {"max", HALCAST_MAX, "The greatest element along the axes, or of all. NaN propagates."},
    {"mean", HALCAST_MEAN, "The mean along the axes, or of all. Integers give float64."},
    {"argmin", HALCAST_ARGMIN, "The first position of the least element, along one axis or flat."},
    {"argmax", HALCAST_ARGMAX, "The first position of the greatest, along one axis or flat."},
});

// A float `out` that is wider than the input widens the work too, as in NumPy.
DType computed_as(const Reducer& reducer, DType dtype, DType out) {
  if (reducer.locates()) return DType::Int64;
  if (reducer.selects()) return dtype;
  const bool to_float = is_float(out);
  if (is_float(dtype)) {
    return to_float && out != dtype ? std::ranges::max(widened(out), widened(dtype), {}, size_of)
                                    : dtype;
  }
  if (reducer.code == HALCAST_MEAN || to_float) return DType::Float64;
  return is_unsigned(dtype) ? DType::UInt64 : DType::Int64;
}

int64_t to_axis(nb::handle axis) {
  const int64_t number = PyNumber_AsSsize_t(axis.ptr(), PyExc_OverflowError);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

Dims read_axes(const Reducer& reducer, nb::handle axis, size_t rank) {
  Dims axes;
  if (axis.is_none()) {
    axes = axis_range(0, rank);
  } else if (PyTuple_Check(axis.ptr()) && !reducer.locates()) {
    for (const nb::handle each : axis) axes.push_back(to_axis(each));
  } else {
    axes.push_back(to_axis(axis));
  }
  return normalize_axes(axes, rank);
}

nb::object reduce(const Reducer& reducer, nb::handle a, nb::handle axis, nb::handle out,
                  bool keepdims) {
  Argument x;
  x.read(a);
  const Dims& from = x.view.shape;
  const Dims axes = read_axes(reducer, axis, from.size());
  for (const int64_t at : axes) {
    if (from[at] == 0 && reducer.selects()) {
      fail(ErrorKind::Shape, reducer.name, " has no value along the empty axis ", at, " of ", from);
    }
  }
  const Dims shape = reduced_shape(from, axes, keepdims);
  const halcast_view input = c_view(x.view);
  const int64_t* const listed = axis.is_none() ? nullptr : axes.data();
  const int count = axis.is_none() ? 0 : static_cast<int>(axes.size());
  const auto call = [&](auto* context, auto* view) {
    return halcast_reduce(context, reducer.code, &input, listed, count, view);
  };
  Argument target;
  if (!out.is_none()) target.read_output(out);
  const DType wanted = (out.is_none() ? x : target).view.dtype;
  return Result(computed_as(reducer, x.view.dtype, wanted), shape, out)
      .fill(call, element_count(from));
}

}  // namespace

void bind_reductions(nb::module_& module) {
  for (const Reducer& reducer : kReducers) {
    module.def(
        reducer.name,
        [&reducer](nb::handle a, nb::handle axis, nb::handle out, bool keepdims) {
          return reduce(reducer, a, axis, out, keepdims);
        },
        "a"_a.none(), "axis"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(),
        "keepdims"_a = false, reducer.doc, ParkedAtExit());
  }
}

}  // namespace halcast::python
