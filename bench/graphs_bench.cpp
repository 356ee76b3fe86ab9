// Each model of bench/models and examples, at three sizes on one thread, beside a copy of as many
// bytes as its inputs and outputs have.
#include <algorithm>
#include <array>
#include <filesystem>
#include <future>
#include <set>
#include <string>

#include "bench/measure.hpp"
#include "cli/job.hpp"
#include "runtime/fail.hpp"

namespace halcast::bench {
namespace {

namespace fs = std::filesystem;

struct Size {
  const char* name;
  size_t bytes;  // Of inputs and outputs, at least.
};

// Bound by overhead, by the caches and by memory.
constexpr auto kSizes =
    std::to_array<Size>({{"small", 8 << 10}, {"medium", 1 << 20}, {"large", 64 << 20}});

struct Case {
  cli::JobOptions options;
  size_t bytes;
};

// Doubles the model's symbolic dimensions in turn until it moves `least_bytes`.
Case scaled_case(const fs::path& model, size_t least_bytes) {
  cli::JobOptions options{.model = model, .random = true, .session = {.threads = 1}};
  const Session session = Session::from_file(model);
  for (const TensorInfo& input : session.inputs()) {
    for (const Dimension& dimension : input.shape.value()) {
      if (!dimension.name.empty()) options.extents[dimension.name] = 1;
    }
  }
  while (true) {
    const cli::Job job = cli::prepare_job(options);
    const size_t bytes = job.bytes_moved(job.run());
    if (bytes >= least_bytes || options.extents.empty()) return {options, bytes};
    std::ranges::min_element(options.extents, {}, &cli::Extents::value_type::second)->second *= 2;
  }
}

void measure_case(benchmark::State& state, const Case& scaled) {
  const cli::Job job = cli::prepare_job(scaled.options);
  job.run();  // Makes the plan and fills the buffer pool.
  measure(state, scaled.bytes, [&] { job.run(); });
}

void register_case(const fs::path& model, Size size) {
  // Deferred, so that a filter skips the work.
  const auto scaled = std::async(std::launch::deferred, scaled_case, model, size.bytes).share();
  const auto add = [&](const char* variant, auto body) {
    const std::string name = text_of(model.stem().native(), "/", size.name, "/", variant);
    benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMicrosecond);
  };
  add("halcast", [=](benchmark::State& state) { measure_case(state, scaled.get()); });
  add("copy", [=](benchmark::State& state) { measure_copy(state, scaled.get().bytes); });
}

void register_all() {
  std::set<fs::path> models;
  for (const char* folder : {"bench/models", "examples"}) {
    for (const auto& file : fs::directory_iterator(fs::path(HALCAST_SOURCE_DIR) / folder)) {
      if (file.path().extension() == ".onnxtxt") models.insert(file.path());
    }
  }
  for (const Size size : kSizes) {
    for (const fs::path& model : models) register_case(model, size);
  }
}

}  // namespace
}  // namespace halcast::bench

int main(int argc, char** argv) {
  return halcast::bench::run_benchmarks(argc, argv, halcast::bench::register_all);
}
