#include "runtime/memory.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "halcast/error.hpp"
#include "halcast/tensor.hpp"
#include "tests/runtime/fork.hpp"

namespace halcast {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t kMiB = size_t{1} << 20;

// Holds blocks of many sizes, each filled with its own byte, and checks them as they go.
bool churn(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Buffer> held(16);
  for (int turn = 0; turn < 500; ++turn) {
    const size_t at = random() % held.size();
    const auto mark = static_cast<std::byte>(at + held.size() * seed);
    const size_t filled = held[at] ? held[at].get_deleter().bytes : 0;
    if (std::count(held[at].get(), held[at].get() + filled, mark) != ptrdiff_t(filled))
      return false;
    const size_t bytes = random() % (size_t{1} << random() % 22);
    held[at] = allocate(bytes);
    if (!held[at] || reinterpret_cast<uintptr_t>(held[at].get()) % kAlignment != 0) return false;
    std::fill_n(held[at].get(), bytes, mark);
  }
  return true;
}

TEST(Memory, BlocksAreAlignedAndDisjointAcrossThreads) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back([=] { EXPECT_TRUE(churn(seed)); });
}

TEST(Memory, ABlockOutlivesTheThreadThatMadeIt) {
  Buffer block;
  std::thread([&] { std::fill_n((block = allocate(100)).get(), 100, std::byte{7}); }).join();
  EXPECT_EQ(std::count(block.get(), block.get() + 100, std::byte{7}), 100);
}

TEST(Memory, RefusesWhatCannotFit) {
  for (const size_t bytes : {memory_capacity() + 1, SIZE_MAX / 2, SIZE_MAX}) {
    EXPECT_THAT([&] { allocate(bytes); }, ThrowsMessage<Error>(HasSubstr(std::to_string(bytes))));
  }
  EXPECT_THROW(Tensor(DType::Float64, {1 << 25, 1 << 25}), Error);
}

TEST(Memory, WorksInAChildForkedWhileOtherThreadsAllocate) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) allocate(kMiB / 2);
  });
  for (int turn = 0; turn < 20; ++turn) {
    EXPECT_TRUE(holds_in_child([] { return allocate(kMiB / 2) != nullptr; }));
  }
}

class Recycling : public testing::Test {
  void SetUp() override {
    allocate(kMiB);
    if (release_idle_memory() == 0) GTEST_SKIP() << "AddressSanitizer builds do not recycle";
  }
};

TEST_F(Recycling, AReleasedBlockServesTheNextRequestOfAboutItsSize) {
  for (const size_t bytes : {size_t{64}, size_t{8192}, kMiB / 2, 16 * kMiB}) {
    Buffer block = allocate(bytes);
    const void* const first = block.get();
    block.reset();
    EXPECT_EQ(allocate(bytes - bytes / 16).get(), first) << bytes;
  }
}

TEST_F(Recycling, KeepsItsBudgetOrOneRunsWorth) {
  const auto kept_after_releasing = [](size_t blocks, size_t bytes) {
    std::vector<Buffer> held(blocks);
    for (Buffer& block : held) block = allocate(bytes);
    held.clear();
    return release_idle_memory();
  };
  EXPECT_EQ(kept_after_releasing(16, kPoolBudget / 8), kPoolBudget);
  EXPECT_EQ(kept_after_releasing(1, 2 * kPoolBudget), 2 * kPoolBudget);
  note_run_footprint(2 * kPoolBudget);
  EXPECT_EQ(kept_after_releasing(4, kPoolBudget), 2 * kPoolBudget);
}

TEST(Tensor, CopiesShareTheirElements) {
  const Tensor tensor(DType::Int32, {2, 3});
  EXPECT_EQ(tensor.bytes(), 24U);
  EXPECT_EQ(Tensor(tensor).data(), tensor.data());
  EXPECT_THROW(Tensor(DType::Int32, {2, -3}), Error);
}

}  // namespace
}  // namespace halcast
