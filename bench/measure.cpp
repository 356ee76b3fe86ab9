#include "bench/measure.hpp"

#include <cstdio>
#include <cstring>
#include <exception>

#include "runtime/catalogue.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast::bench {

void measure_copy(benchmark::State& state, size_t bytes) {
  const size_t half = bytes / 2;
  const Buffer from = allocate(half);
  const Buffer to = allocate(half);
  std::memset(from.get(), 1, half);
  std::memset(to.get(), 0, half);
  measure(state, bytes, [&] { std::memcpy(to.get(), from.get(), half); });
}

int run_benchmarks(int argc, char** argv, void (*register_all)()) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("kernels", to_text(name_of(default_catalogue().isa)));
  register_all();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace halcast::bench
