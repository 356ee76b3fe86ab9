// Optimises, loads and runs any bytes as a model. Each step may throw Error, and nothing else.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "graph/steps/executable.hpp"
#include "halcast/session.hpp"
#include "runtime/shape.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {
namespace {

constexpr size_t kMemoryLimit = size_t{32} << 20;
constexpr int64_t kMaxRunElements = int64_t{1} << 20;

// Seeded by the model, so that a finding repeats.
using Random = std::minstd_rand;

// The sanitizers cannot see into kernels, so the tensor touches a forbidden page at one end.
Tensor guarded_tensor(DType dtype, const Dims& shape, Random& random) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t bytes = element_count(shape) * size_of(dtype);
  const size_t usable = (bytes + page - 1) / page * page;
  const size_t mapped = usable + 2 * page;
  void* const start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) std::abort();
  char* const first = static_cast<char*>(start) + page;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  void* const data = random() % 4 == 0 ? first : first + usable - bytes;
  return {dtype, shape, std::shared_ptr<void>(data, [=](void*) { munmap(start, mapped); })};
}

// Most int64 inputs are indices, and -1 and 0 are valid on any axis that is not empty.
void fill(const Tensor& tensor, Random& random) {
  if (tensor.dtype() == DType::Int64) {
    const int64_t least = random() % 8 == 0 ? 1 : -1;
    for (int64_t& x : tensor.elements<int64_t>()) x = least + static_cast<int64_t>(random() % 2);
    return;
  }
  const std::span bytes(static_cast<uint8_t*>(tensor.data()), tensor.bytes());
  const unsigned range = tensor.dtype() == DType::Bool ? 2 : 256;
  // A short pattern, repeated by the C library, spares the fuzzer a traced loop over every byte.
  size_t filled = std::min<size_t>(bytes.size(), 251);
  for (uint8_t& byte : bytes.first(filled)) byte = random() % range;
  for (; filled < bytes.size(); filled *= 2) {
    std::copy_n(bytes.data(), std::min(filled, bytes.size() - filled), &bytes[filled]);
  }
}

Dims shape_for(const TensorInfo& input, int64_t open_extent) {
  if (!input.shape) return {open_extent};
  Dims shape;
  for (const Dimension& dimension : *input.shape) {
    shape.push_back(dimension.extent < 0 ? open_extent : dimension.extent);
  }
  return shape;
}

TensorView in_some_layout(const Tensor& tensor, Random& random) {
  TensorView view = tensor.view();
  if (random() % 4 != 0) return view;
  Dims reversed = view.shape;
  std::ranges::reverse(reversed);
  view.strides = row_major_strides(reversed);
  std::ranges::reverse(view.strides);
  return view;
}

// A valid model can ask for years of work in little memory. Such a one is planned but not run.
bool is_brief(const Executable& executable, std::span<const TensorView> inputs) {
  Call call;
  for (const TensorView& input : inputs) call.inputs.push_back(&input);
  struct TooLong {};
  try {
    Run(executable, call).inspect([](const StepCall& step) {
      const LoweredStep lowered(step);
      make_plan(lowered.builder, lowered.outputs, step.context.options);
      for (const auto& [id, array] : lowered.values) {
        if (array.size() > kMaxRunElements) throw TooLong();
      }
    });
  } catch (const TooLong&) {
    return false;
  }
  return true;
}

void run(const Session& session, Random& random) {
  constexpr int64_t kOpenExtents[] = {0, 1, 2, 3, 3, 4, 17, 70};
  const int64_t open_extent = kOpenExtents[random() % std::size(kOpenExtents)];
  std::vector<Tensor> tensors;
  std::vector<TensorView> inputs;
  for (const TensorInfo& input : session.inputs()) {
    const Dims shape = shape_for(input, open_extent);
    if (element_count(shape) > kMaxRunElements) return;
    fill(tensors.emplace_back(guarded_tensor(input.dtype, shape, random)), random);
    inputs.push_back(in_some_layout(tensors.back(), random));
  }
  if (!is_brief(session.executable(), inputs)) return;
  session.run(inputs, [&](size_t, DType dtype, const Dims& shape) {
    return tensors.emplace_back(guarded_tensor(dtype, shape, random)).data();
  });
}

void allowing_errors(auto step) {
  try {
    step();
  } catch (const Error& error) {
    if (*error.what() == '\0') std::abort();
  }
}

void try_model(std::string_view model) {
  Random random(std::hash<std::string_view>()(model));
  const SessionOptions options{.threads = static_cast<int>(1 + random() % 2),
                               .memory_limit = kMemoryLimit,
                               .rewrite = random() % 4 != 0,
                               .fuse = random() % 8 != 0};
  allowing_errors([&] { run(Session::from_bytes(model, options), random); });
  allowing_errors([&] { optimize(model); });
}

}  // namespace
}  // namespace halcast

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  halcast::try_model({reinterpret_cast<const char*>(data), size});
  return 0;
}
