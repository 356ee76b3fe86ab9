// The cost of a small call through the C interface.
#include "bench/c_api.hpp"

#include <algorithm>

#include "bench/measure.hpp"

namespace halcast::bench {
namespace {

Tensor filled(const Dims& shape, float value) {
  Tensor tensor(DType::Float32, shape);
  std::ranges::fill(tensor.elements<float>(), value);
  return tensor;
}

void measure_add(benchmark::State& state, const Dims& a_shape, const Dims& b_shape) {
  const Tensor a = filled(a_shape, 1);
  const Tensor b = filled(b_shape, 2);
  const Tensor sum = filled({4, 4}, 0);
  const halcast_view views[] = {c_view(a), c_view(b), c_view(sum)};
  measure(state, a.bytes() + b.bytes() + sum.bytes(),
          [&] { check(halcast_add(nullptr, &views[0], &views[1], &views[2])); });
  if (std::ranges::count(sum.elements<float>(), 3) != sum.size()) {
    fail(ErrorKind::Value, "the sum of ", a_shape, " and ", b_shape, " is wrong");
  }
}

// More shapes in turn than a thread keeps plans for.
void measure_new_shapes(benchmark::State& state) {
  const Tensor a = filled({32, 4, 16}, 1);
  const Tensor b = filled({4, 1}, 2);
  const Tensor sum = filled(a.shape(), 0);
  Dims shape = a.shape();
  halcast_view views[] = {c_view(a), c_view(b), c_view(sum)};
  views[0].shape = views[2].shape = shape.data();
  measure(state, a.bytes() + sum.bytes(), [&] {
    shape[0] = shape[0] % 16 + 17;
    check(halcast_add(nullptr, &views[0], &views[1], &views[2]));
  });
}

void register_all() {
  benchmark::RegisterBenchmark("add_channels/new_shape", measure_new_shapes);
  benchmark::RegisterBenchmark("add_16/same", measure_add, Dims{4, 4}, Dims{4, 4});
  benchmark::RegisterBenchmark("add_16/scalar", measure_add, Dims{4, 4}, Dims{});
  benchmark::RegisterBenchmark("add_16/row", measure_add, Dims{4, 4}, Dims{4});
  benchmark::RegisterBenchmark("add_16/column", measure_add, Dims{4, 4}, Dims{4, 1});
  benchmark::RegisterBenchmark("add_16/outer", measure_add, Dims{4, 1}, Dims{4});
}

}  // namespace
}  // namespace halcast::bench

int main(int argc, char** argv) {
  return halcast::bench::run_benchmarks(argc, argv, halcast::bench::register_all);
}
