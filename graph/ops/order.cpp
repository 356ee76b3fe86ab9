// Ops that find the positions of the least or the greatest elements.
#include "graph/ops/row.hpp"
#include "runtime/terms/statistics.hpp"

namespace halcast::ops {
namespace {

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

constexpr Inference kLocates{arg_reduction_shape, always<DType::Int64>};

constexpr Row kRows[] = {
    {"ArgMax", arg_reduction<Op::Max>, kNumbers, 1, kBounded, kLocates},
    {"ArgMin", arg_reduction<Op::Min>, kNumbers, 1, kBounded, kLocates},
};

}  // namespace

std::span<const Row> order_rows() { return kRows; }

}  // namespace halcast::ops
