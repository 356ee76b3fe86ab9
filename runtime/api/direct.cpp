#include "runtime/api/direct.hpp"

#include <array>

#include "runtime/catalogue.hpp"

namespace halcast::api {
namespace {

// Beyond these a plan may do better, by flattening short rows or by using threads.
constexpr int64_t kMaxDirectElements = 4096;
constexpr int64_t kMaxDirectRows = 32;
constexpr int64_t kMaxDirectStride = int64_t{1} << 40;  // Keeps the products below in range.

// The inputs, then the output. Loops over them unroll, since their count is a constant.
template <size_t N>
using Operands = std::array<const halcast_view*, N>;

// Adjacent axes that act as one. Strides count elements.
template <size_t N>
struct Axis {
  int64_t extent = 1;
  std::array<int64_t, N> strides{};

  // Takes in the next axis outward, if that carries on where this one ends.
  bool absorb(const Axis& outer) {
    if (extent == 1) {
      *this = outer;
      return true;
    }
    for (size_t at = 0; at < N; ++at) {
      if (outer.strides[at] != strides[at] * extent) return false;
    }
    extent *= outer.extent;
    return true;
  }
};

template <size_t N>
bool merge_axes(const Operands<N>& views, Axis<N>& rows, Axis<N>& columns) {
  const halcast_view& out = *views.back();
  std::array<int64_t, N> row_major;
  row_major.fill(1);
  for (int32_t back = 1; back <= out.rank; ++back) {
    Axis<N> axis{out.shape[out.rank - back]};
    if (axis.extent < 1 || axis.extent > kMaxDirectElements) return false;
#pragma GCC unroll 4
    for (size_t at = 0; at < N; ++at) {
      const halcast_view& view = *views[at];
      const int32_t own = view.rank - back;
      if (own < 0 || view.shape[own] == 1) continue;
      const int64_t stride = view.strides != nullptr ? view.strides[own] : row_major[at];
      if (view.shape[own] != axis.extent) return false;
      if (stride < -kMaxDirectStride || stride > kMaxDirectStride) return false;
      axis.strides[at] = stride;
      row_major[at] *= axis.extent;
    }
    if (axis.extent == 1) continue;
    if (!(rows.extent == 1 && columns.absorb(axis)) && !rows.absorb(axis)) return false;
    if (rows.extent * columns.extent > kMaxDirectElements) return false;
  }
  if (columns.extent == 1) columns.strides.fill(1);
  const int64_t gap = rows.strides.back();
  return rows.extent <= kMaxDirectRows && columns.strides.back() == 1 &&
         (rows.extent == 1 || gap >= columns.extent || gap <= -columns.extent);
}

// Whether the op on these dtypes is valid, and is one kernel that cannot fault.
template <size_t N>
bool has_kernel(Op op, DType dtype, const Operands<N>& views) {
  if (!contains(info_of(op).dtypes, dtype)) return false;
  if (is_float(dtype) ? is_half(dtype) && has_trait(op, kCostly) : has_trait(op, kFaults)) {
    return false;
  }
  for (size_t at = 0; at + 1 < N; ++at) {
    if (dtype_of(*views[at]) != operand_dtype(op, dtype, at)) return false;
  }
  const DType result = dtype_of(*views.back());
  return op == Op::Cast ? result != dtype : result == result_dtype(op, dtype);
}

template <size_t N>
bool call_kernel(Op op, const Operands<N>& views) {
  const halcast_view* out = views.back();
  if (!is_readable(out)) return false;
  for (const halcast_view* view : views) {
    if (!is_readable(view) || view->data == nullptr || view->rank > out->rank) return false;
  }
  const DType dtype = dtype_of(*views[N - 2]);
  Axis<N> rows;
  Axis<N> columns;
  if (!has_kernel(op, dtype, views) || !merge_axes(views, rows, columns)) return false;

  std::array<Operand, N> operands;
  std::array<Reach, N> reaches;
#pragma GCC unroll 4
  for (size_t at = 0; at < N; ++at) {
    const int size = size_of(dtype_of(*views[at]));
    operands[at] = {reinterpret_cast<uint64_t>(views[at]->data), rows.strides[at] * size,
                    columns.strides[at] * size};
    reaches[at] = {0, size};
    reaches[at].extend(rows.extent, operands[at].row_stride);
    reaches[at].extend(columns.extent, operands[at].column_stride);
  }
  unsigned uniform = 0;
#pragma GCC unroll 4
  for (size_t at = 0; at + 1 < N; ++at) {
    if (columns.strides[at] != 0 && columns.strides[at] != 1) return false;
    uniform |= (columns.strides[at] == 0 ? 1U : 0U) << at;
    if (!overlap(views[at]->data, reaches[at], out->data, reaches.back())) continue;
    if (operands[at].address != operands.back().address ||
        operands[at].row_stride != operands.back().row_stride ||
        operands[at].column_stride != operands.back().column_stride) {
      return false;
    }
  }
  if (uniform + 1 == 1U << (N - 1)) return false;  // No kernel has only uniform operands.

  Fault unused;
  const Kernel kernel = default_catalogue().find(map_key(op, dtype, dtype_of(*out), uniform));
  kernel(operands.data(), rows.extent, columns.extent, &unused);
  return true;
}

}  // namespace

bool try_direct(Op op, Views inputs, const halcast_view* out) {
  switch (inputs.size()) {
    case 1: return call_kernel<2>(op, {inputs[0], out});
    case 2: return call_kernel<3>(op, {inputs[0], inputs[1], out});
    default: return call_kernel<4>(op, {inputs[0], inputs[1], inputs[2], out});
  }
}

}  // namespace halcast::api
