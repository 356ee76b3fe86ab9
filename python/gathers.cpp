// take, take_along_axis and gather_nd.
#include <nanobind/stl/optional.h>

#include <optional>

#include "python/call.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

struct Gather {
  Gather(nb::handle source, nb::handle positions, bool flatten) {
    data.read(source);
    if (flatten) data.read(data.array.attr("reshape")(-1));
    indices.read(positions, DType::Int64);
    const DType dtype = indices.view.dtype;
    if (!is_integer(dtype)) fail(ErrorKind::Type, "indices must be integers, but are ", dtype);
    if (!contains(kIndices, dtype)) convert_to(indices, DType::Int64);
  }

  nb::object run(auto call, int64_t parameter, const Dims& shape, nb::handle out) const {
    const halcast_view from = c_view(data.view);
    const halcast_view at = c_view(indices.view);
    return Result(data.view.dtype, shape, out).fill([&](auto* context, auto* view) {
      return call(context, &from, &at, parameter, view);
    });
  }

  Argument data;
  Argument indices;
};

// Repeats an axis of extent 1.
void stretch(TensorView& view, size_t axis, int64_t extent) {
  if (view.strides.empty()) view.strides = row_major_strides(view.shape);
  view.shape[axis] = extent;
  view.strides[axis] = 0;
}

nb::object take(nb::handle a, nb::handle indices, std::optional<int64_t> axis, nb::handle out) {
  const Gather gather(a, indices, !axis);
  const Dims& from = gather.data.view.shape;
  const Dims shape = gathered_shape(from, gather.indices.view.shape,
                                    normalize_axis(axis.value_or(0), from.size()));
  return gather.run(halcast_gather, axis.value_or(0), shape, out);
}

nb::object take_along_axis(nb::handle arr, nb::handle indices, std::optional<int64_t> axis,
                           nb::handle out) {
  Gather gather(arr, indices, !axis);
  TensorView& from = gather.data.view;
  TensorView& at = gather.indices.view;
  const size_t along = normalize_axis(axis.value_or(0), from.shape.size());
  bool fits = from.shape.size() == at.shape.size();
  for (size_t other = 0; fits && other < at.shape.size(); ++other) {
    if (other == along || from.shape[other] == at.shape[other]) continue;
    if (from.shape[other] == 1) {
      stretch(from, other, at.shape[other]);
    } else if (at.shape[other] == 1) {
      stretch(at, other, from.shape[other]);
    } else {
      fits = false;
    }
  }
  if (!fits) {
    fail(ErrorKind::Shape, "indices ", at.shape, " must have the rank of the array ", from.shape,
         " and broadcast with it on all axes but ", along);
  }
  return gather.run(halcast_gather_elements, axis.value_or(0), at.shape, out);
}

nb::object gather_nd(nb::handle data, nb::handle indices, int64_t batch_dims, nb::handle out) {
  const Gather gather(data, indices, false);
  const Dims& from = gather.data.view.shape;
  const Dims& at = gather.indices.view.shape;
  if (batch_dims < 0 || batch_dims >= std::ssize(at) || at.back() > std::ssize(from) - batch_dims) {
    fail(ErrorKind::Shape, "indices ", at, " do not fit data ", from,
         " with batch_dims=", batch_dims);
  }
  const Dims shape = gathered_points_shape(from, at, batch_dims, at.back());
  return gather.run(halcast_gather_nd, batch_dims, shape, out);
}

}  // namespace

void bind_gathers(nb::module_& module) {
  module.def("take", take, "a"_a.none(), "indices"_a.none(), "axis"_a = nb::none(),
             "out"_a = nb::none(), "The slices at `indices` along an axis, as numpy.take.",
             ParkedAtExit());
  module.def("take_along_axis", take_along_axis, "arr"_a.none(), "indices"_a.none(),
             "axis"_a.none() = -1, "out"_a = nb::none(),
             "One element along an axis for each index, as numpy.take_along_axis.", ParkedAtExit());
  module.def("gather_nd", gather_nd, "data"_a.none(), "indices"_a.none(), "batch_dims"_a = 0,
             "out"_a = nb::none(),
             "The slices at the coordinates in the last axis of `indices`, as ONNX's GatherND.",
             ParkedAtExit());
}

}  // namespace halcast::python
