// Runs the prebuilt kernels of the unary math functions on every float32, and prints the worst
// error of each against libm's double functions. Exits with 1 if one is beyond its limit.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <future>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "runtime/catalogue.hpp"

namespace halcast {
namespace {

constexpr uint64_t kPatterns = uint64_t{1} << 32;
constexpr uint64_t kBlock = 2048;
constexpr double kWrong = std::numeric_limits<double>::infinity();

struct Function {
  Op op;
  double (*reference)(double);
  double limit = 2.5;  // In ULP.
};

constexpr auto kFunctions = std::to_array<Function>({
    {Op::Exp, exp, 1},     {Op::Expm1, expm1},
    {Op::Log, log, 1},     {Op::Log1p, log1p},
    {Op::Log2, log2},      {Op::Sigmoid, [](double x) { return 1 / (1 + exp(-x)); }},
    {Op::Tanh, tanh},      {Op::Erf, erf},
    {Op::Erfc, erfc, 4.5}, {Op::Sin, sin},
    {Op::Cos, cos},        {Op::Tan, tan},
    {Op::Asin, asin},      {Op::Acos, acos},
    {Op::Atan, atan},      {Op::Sinh, sinh},
    {Op::Cosh, cosh},      {Op::Asinh, asinh},
    {Op::Acosh, acosh},    {Op::Atanh, atanh},
});

// Infinity counts as the step after the largest float. A wrong NaN or sign of zero is kWrong.
double ulp_error(float result, double exact) {
  if (std::isnan(result) || std::isnan(exact)) {
    return std::isnan(result) == std::isnan(exact) ? 0 : kWrong;
  }
  if (result == 0 && std::signbit(result) != std::signbit(exact)) return kWrong;
  const auto bounded = [](double x) { return std::clamp(x, -0x1p128, 0x1p128); };
  const double size = std::clamp(std::abs(exact), 0x1p-126, 0x1p127);
  const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(size) >> 52 << 52);
  return std::abs(bounded(result) - bounded(exact)) / binade * 0x1p23;
}

struct Worst {
  double error = 0;
  float argument = 0;

  void take(const Worst& other) {
    if (other.error > error) *this = other;
  }
};

struct Sweep {
  std::vector<const Catalogue*> catalogues;  // They share the reference, which takes longest.
  uint64_t stride = 1;
  unsigned threads = std::max(1U, std::thread::hardware_concurrency());
};

// One thread's blocks. Gives a result for each catalogue.
std::vector<Worst> sweep_share(const Sweep& sweep, const Function& function, unsigned thread) {
  const KernelKey key = map_key(function.op, DType::Float32, DType::Float32, 0);
  std::vector<Worst> worst(sweep.catalogues.size());
  std::array<float, kBlock> x;
  std::array<float, kBlock> y;
  std::array<double, kBlock> exact;
  const std::array<Operand, 2> operands = {
      Operand{reinterpret_cast<uint64_t>(x.data()), 0, sizeof(float)},
      Operand{reinterpret_cast<uint64_t>(y.data()), 0, sizeof(float)}};

  const uint64_t span = kBlock * sweep.stride;
  for (uint64_t first = thread * span; first < kPatterns; first += sweep.threads * span) {
    for (uint64_t i = 0; i < kBlock; ++i) {
      x[i] = std::bit_cast<float>(static_cast<uint32_t>(first + i * sweep.stride));
      exact[i] = function.reference(x[i]);
    }
    for (size_t c = 0; c < worst.size(); ++c) {
      Fault fault;
      sweep.catalogues[c]->find(key)(operands.data(), 1, kBlock, &fault);
      for (uint64_t i = 0; i < kBlock; ++i) worst[c].take({ulp_error(y[i], exact[i]), x[i]});
    }
  }
  return worst;
}

// Returns whether the function is within its limit.
bool report(const Sweep& sweep, const Function& function) {
  std::vector<std::shared_future<std::vector<Worst>>> shares;
  shares.reserve(sweep.threads);
  for (unsigned thread = 0; thread < sweep.threads; ++thread) {
    shares.emplace_back(std::async(std::launch::async, sweep_share, sweep, function, thread));
  }
  bool passed = true;
  for (size_t c = 0; c < sweep.catalogues.size(); ++c) {
    Worst worst;
    for (const auto& share : shares) worst.take(share.get()[c]);
    const bool within = worst.error <= function.limit;
    fmt::print("{:4} {:8} {:7} {:.3f} ULP (limit {}) at {}\n", within ? "ok" : "FAIL",
               info_of(function.op).name, name_of(sweep.catalogues[c]->isa), worst.error,
               function.limit, worst.argument);
    passed &= within;
  }
  std::fflush(stdout);
  return passed;
}

int run(int argc, char** argv) {
  std::vector<std::string> known;
  known.reserve(kFunctions.size());
  for (const Function& function : kFunctions) known.emplace_back(info_of(function.op).name);

  Sweep sweep;
  std::vector<std::string> chosen = known;
  CLI::App app("Measures float32 math on every instruction set that is built and runs here");
  app.add_option("functions", chosen, "Default: all")->check(CLI::IsMember(known));
  app.add_option("--stride", sweep.stride, "Take every Nth bit pattern; an odd N samples best")
      ->check(CLI::Range(1, 1 << 20));
  app.add_option("--threads", sweep.threads)->check(CLI::Range(1, 1024));
  CLI11_PARSE(app, argc, argv);

  for (const Catalogue* catalogue : built_catalogues()) {
    if (cpu_supports(catalogue->isa)) sweep.catalogues.push_back(catalogue);
  }
  default_catalogue();  // Throws if there are none.

  bool passed = true;
  for (size_t f = 0; f < kFunctions.size(); ++f) {
    if (std::ranges::count(chosen, known[f]) > 0) passed &= report(sweep, kFunctions[f]);
  }
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace halcast

int main(int argc, char** argv) {
  try {
    return halcast::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "sweep_float32: {}\n", error.what());
    return 1;
  }
}
