// The C interface beside Eigen's Tensor module and xtensor, on one thread and the same memory.
#include "bench/peers/peers.hpp"

#include <cmath>
#include <cstring>
#include <random>

#include "bench/c_api.hpp"
#include "bench/measure.hpp"

namespace halcast::bench {
namespace {

// Elements are uniform from `low` to `high`, before they are cast to the dtype.
struct Input {
  DType dtype;
  Dims shape;
  double low = -4;
  double high = 4;
};

struct Case {
  const char* name;
  Pattern pattern;
  halcast_op op;
  std::vector<Input> inputs;
  DType result;
  Dims shape;
};

// Neighbouring axes that broadcast alike are merged, which spares the peers index arithmetic.
std::vector<Case> cases() {
  using enum DType;
  using enum Pattern;
  constexpr int64_t kCount = 1 << 18;
  constexpr int64_t kPixels = int64_t{296} * 296;
  // clang-format off
  return {
      {"add_same_f32", AddSame, HALCAST_ADD,
       {{Float32, {512, 512}}, {Float32, {512, 512}}}, Float32, {512, 512}},
      {"add_row_f16", AddRow, HALCAST_ADD,
       {{Float16, {341, 768}}, {Float16, {1, 768}}}, Float16, {341, 768}},
      {"add_inner3_u8", AddInner3, HALCAST_ADD,
       {{UInt8, {kPixels, 3}, 0, 200}, {UInt8, {1, 3}, 0, 56}}, UInt8, {kPixels, 3}},
      {"add_rank6_f32", AddRank6, HALCAST_ADD,
       {{Float32, {16, 1, 4, 1, 8, 1}}, {Float32, {1, 16, 1, 4, 1, 8}}},
       Float32, {16, 16, 4, 4, 8, 8}},
      {"sub_outer_f64", SubOuter, HALCAST_SUBTRACT,
       {{Float64, {512, 1}}, {Float64, {1, 512}}}, Float64, {512, 512}},
      {"mul_channel_f32", MulChannel, HALCAST_MULTIPLY,
       {{Float32, {64, 3136}}, {Float32, {64, 1}}}, Float32, {64, 3136}},
      {"div_column_f32", DivColumn, HALCAST_DIVIDE,
       {{Float32, {2048, 128}}, {Float32, {2048, 1}, 1, 9}}, Float32, {2048, 128}},
      {"mod_scalar_i64", ModScalar, HALCAST_REMAINDER,
       {{Int64, {kCount}, -0x1p62, 0x1p62}, {Int64, {}, 1000003, 1000003}}, Int64, {kCount}},
      {"pow_scalar_f32", PowScalar, HALCAST_POWER,
       {{Float32, {kCount}, 0, 1}, {Float32, {}, 2.2, 2.2}}, Float32, {kCount}},
      {"greater_scalar_f32", GreaterScalar, HALCAST_GREATER,
       {{Float32, {kCount}}, {Float32, {}, 0.25, 0.25}}, Bool, {kCount}},
      {"equal_outer_i64", EqualOuter, HALCAST_EQUAL,
       {{Int64, {512, 1}, 0, 10}, {Int64, {1, 512}, 0, 10}}, Bool, {512, 512}},
      {"and_row_bool", AndRow, HALCAST_BITWISE_AND,
       {{Bool, {512, 512}, 0, 2}, {Bool, {1, 512}, 0, 2}}, Bool, {512, 512}},
      {"where_scalar_f32", WhereScalar, HALCAST_WHERE,
       {{Bool, {kCount}, 0, 2}, {Float32, {kCount}}, {Float32, {}}}, Float32, {kCount}},
  };
  // clang-format on
}

void run_halcast(halcast_op op, const Inputs& in, const Tensor& out) {
  std::array<halcast_view, 3> views{};
  std::ranges::transform(in, views.begin(), c_view);
  const halcast_view* inputs[] = {&views[0], &views[1], &views[2]};
  const halcast_view result = c_view(out);
  check(halcast_map(nullptr, op, inputs, static_cast<int>(in.size()), &result));
}

Tensor draw(const Input& input, std::mt19937_64& random) {
  const Tensor reals(DType::Float64, input.shape);
  std::uniform_real_distribution uniform(input.low, input.high);
  for (double& x : reals.elements<double>()) {
    x = is_float(input.dtype) ? uniform(random) : std::floor(uniform(random));
  }
  Tensor tensor(input.dtype, input.shape);
  run_halcast(HALCAST_CAST, {reals}, tensor);
  return tensor;
}

// Bit for bit, except for the one op that no library rounds correctly.
bool agree(halcast_op op, const Tensor& a, const Tensor& b) {
  if (op != HALCAST_POWER) return std::memcmp(a.data(), b.data(), a.bytes()) == 0;
  return std::ranges::equal(a.elements<float>(), b.elements<float>(),
                            [](float x, float y) { return std::abs(x - y) <= 1e-5F * y; });
}

void register_case(const Case& test, const char* library, auto selector, auto run) {
  const auto body = [=](benchmark::State& state) {
    std::mt19937_64 random(1);
    const Tensor out(test.result, test.shape);
    std::memset(out.data(), 0xFF, out.bytes());
    size_t bytes = out.bytes();
    Inputs in;
    for (const Input& input : test.inputs) bytes += in.emplace_back(draw(input, random)).bytes();
    const Tensor expected(test.result, test.shape);
    run_halcast(test.op, in, expected);
    measure(state, bytes, [&] { run(selector, in, out); });
    if (!agree(test.op, out, expected)) {
      fail(ErrorKind::Value, library, " and halcast disagree on ", test.name);
    }
  };
  benchmark::RegisterBenchmark(text_of(test.name, "/", library).c_str(), body)
      ->Unit(benchmark::kMicrosecond);
}

void register_all() {
  for (const Case& test : cases()) {
    register_case(test, "halcast", test.op, run_halcast);
    register_case(test, "eigen", test.pattern, run_eigen);
    register_case(test, "xtensor", test.pattern, run_xtensor);
  }
}

}  // namespace
}  // namespace halcast::bench

int main(int argc, char** argv) {
  return halcast::bench::run_benchmarks(argc, argv, halcast::bench::register_all);
}
