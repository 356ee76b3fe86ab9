// What all benchmarks report, so that any two can be read side by side.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>

namespace halcast::bench {

// Times `work`, which reads and writes `bytes` in all.
void measure(benchmark::State& state, size_t bytes, auto work) {
  for ([[maybe_unused]] auto iteration : state) {
    work();
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(bytes));
}

// Times a memcpy that reads half of `bytes` and writes the other half.
void measure_copy(benchmark::State& state, size_t bytes);

// The body of `main`: runs what `register_all` registers, and returns the exit status.
int run_benchmarks(int argc, char** argv, void (*register_all)());

}  // namespace halcast::bench
