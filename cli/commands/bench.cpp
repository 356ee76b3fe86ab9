#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "graph/session/explain.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast::cli {
namespace {

constexpr size_t kMinSamples = 3;
constexpr size_t kMaxRounds = 10'000;
constexpr double kSampleSeconds = 1e-4;  // Long beside a reading of the clock.

double seconds_for(const std::function<void()>& work, int64_t calls = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t call = 0; call < calls; ++call) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double median_seconds(const std::function<void()>& work, double budget) {
  int64_t calls = 1;
  while (seconds_for(work, calls) < kSampleSeconds) calls *= 2;
  std::vector<double> samples;
  for (double spent = 0; spent < budget || samples.size() < kMinSamples;) {
    spent += samples.emplace_back(seconds_for(work, calls));
  }
  return median_of(std::move(samples)) / static_cast<double>(calls);
}

// Reads half of `bytes` and writes the other half.
double median_copy_seconds(size_t bytes, double budget) {
  const size_t half = bytes / 2;
  const Buffer from = allocate(half);
  const Buffer to = allocate(half);
  std::memset(from.get(), 1, half);
  return median_seconds([&] { std::memcpy(to.get(), from.get(), half); }, budget);
}

std::string time_text(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:8.2f} us", seconds * 1e6);
  return fmt::format("{:8.2f} ms", seconds * 1e3);
}

void print_speed(std::string_view label, double seconds, size_t bytes, std::string_view note = {}) {
  fmt::print("{:<10} {} {:8.2f} GB/s{}\n", label, time_text(seconds),
             static_cast<double>(bytes) / seconds / 1e9, note);
}

void print_port(std::string_view label, std::string_view name, const TensorView& tensor) {
  fmt::print("{:<10} {}: {}\n", label, printable(name), text_of(tensor.dtype, tensor.shape));
}

// Each region is timed in its turn, so that it finds the caches as it does in a whole run.
std::vector<double> median_region_seconds(const RegionRunner& runner, double budget) {
  std::vector<std::vector<double>> samples(runner.size());
  double spent = 0;
  for (size_t round = 0; round < kMinSamples || (spent < budget && round < kMaxRounds); ++round) {
    for (size_t at = 0; at < samples.size(); ++at) {
      spent += samples[at].emplace_back(seconds_for([&] { runner.run(at); }));
    }
  }
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), median_of);
  return medians;
}

void print_regions(const Job& job, double budget) {
  // Each step takes half of the time that is left.
  const Explanation explanation = explain(
      job.session.executable(), job.call(),
      [&](const RegionRunner& runner) { return median_region_seconds(runner, budget /= 2); });
  double total = 0;
  for (const RegionReport& region : explanation.regions) total += region.seconds;
  fmt::print("\n");
  for (size_t at = 0; at < explanation.regions.size(); ++at) {
    const RegionReport& region = explanation.regions[at];
    const Storage& result = explanation.storages[region.writes[0].storage];
    print_speed(text_of("region ", at + 1), region.seconds, region.bytes(),
                fmt::format(" {:5.1f}%  {} -> {}{}", 100 * region.seconds / total,
                            count_text(std::ssize(region.nodes), "node"), printable(result.name),
                            region.writes.size() > 1 ? ", ..." : ""));
  }
}

}  // namespace

void bench_command(const BenchOptions& options) {
  const Job job = prepare_job(options.job);
  std::vector<Tensor> outputs;
  const double first = seconds_for([&] { outputs = job.run(); });
  const size_t bytes = job.bytes_moved(outputs);

  for (const Feed& feed : job.feeds) print_port("input", feed.name, feed.tensor);
  for (size_t at = 0; at < outputs.size(); ++at) {
    print_port("output", job.session.outputs()[at].name, outputs[at].view());
  }
  fmt::print("{:<10} {}\n", "kernels", name_of(default_catalogue().isa));
  fmt::print("{:<10} {}\n\n", "threads", job.session.parallel().threads);
  outputs.clear();

  fmt::print("{:<10} {}\n", "first run", time_text(first));
  print_speed("median run", median_seconds([&] { job.run(); }, options.seconds), bytes);
  print_speed("copy", median_copy_seconds(bytes, options.seconds / 4), bytes);
  if (options.regions) print_regions(job, options.seconds);
}

}  // namespace halcast::cli
