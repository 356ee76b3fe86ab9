// What the generated entry points of a model's library call. The library holds one model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/catalogue.hpp"

namespace halcast::standalone {

struct Input {
  const void* data;
  const int64_t* shape;
};

struct Output {
  void* data;
  size_t capacity;
  size_t& size;
  size_t& rank;
  std::span<int64_t> shape;
};

// Generated: the model's Image, and the kernel for each of its programs.
extern "C" const char halcast_image[];
const Kernel* compiled_kernels(Isa isa);

// These return a halcast_status. Inputs and outputs are in the order of Ports.
int find_shapes(std::span<const Input> inputs, std::span<const Output> outputs);
int run_model(std::span<const Input> inputs, std::span<const Output> outputs, int threads);
int refuse_null();
const char* last_error();

}  // namespace halcast::standalone
