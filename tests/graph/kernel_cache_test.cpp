#include "graph/session/kernel_cache.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

constexpr Kernel kKernel = [](const Operand*, int64_t, int64_t, Fault*) { return 0; };

Program program_of(size_t inputs) {
  return {.inputs = std::vector(inputs, KernelPort{DType::Float32, kDense})};
}

TEST(KernelCache, GivesOnlyKnownKernelsPastItsLimit) {
  int calls = 0;
  KernelCache cache([&](const Program&) { return ++calls, kKernel; }, 3);
  for (const size_t inputs : {2, 1, 3, 1, 2}) EXPECT_EQ(cache.compile(program_of(inputs)), kKernel);
  EXPECT_EQ(cache.compile(program_of(4)), nullptr);
  EXPECT_EQ(cache.compile(program_of(3)), kKernel);
  EXPECT_EQ(calls, 3);
}

TEST(KernelCache, GivesAKnownKernelDuringACompile) {
  std::latch started(1);
  std::latch released(1);
  KernelCache cache(
      [&](const Program& program) {
        if (program == program_of(2)) {
          started.count_down();
          released.wait();
        }
        return kKernel;
      },
      2);
  cache.compile(program_of(1));
  const std::jthread other([&] { cache.compile(program_of(2)); });
  started.wait();
  EXPECT_EQ(cache.compile(program_of(1)), kKernel);
  released.count_down();
}

TEST(KernelCache, ServesAfterAFailedCompile) {
  KernelCache cache(
      [](const Program& program) {
        if (program.inputs.empty()) fail(ErrorKind::Unsupported, "no inputs");
        return kKernel;
      },
      1);
  EXPECT_THROW(cache.compile(program_of(0)), Error);
  EXPECT_EQ(cache.compile(program_of(1)), kKernel);
}

}  // namespace
}  // namespace halcast
