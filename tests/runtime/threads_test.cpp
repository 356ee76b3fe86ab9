#include "runtime/threads.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "halcast/error.hpp"
#include "tests/runtime/fork.hpp"

namespace halcast {
namespace {

template <typename Body>
void parallel_for(int count, Body body) {
  const Parallel pool = thread_pool();
  const auto task = [](void* state, int index) { (*static_cast<Body*>(state))(index); };
  pool.run(pool.user, count, task, &body);
}

bool runs_each_task_once(int count, int rounds) {
  std::vector<int> runs(count);
  for (int round = 0; round < rounds; ++round) parallel_for(count, [&](int at) { ++runs[at]; });
  return std::ranges::count(runs, rounds) == count;
}

// Each task waits for all the others, so this returns only if each has a thread of its own.
std::vector<std::thread::id> meet(int count) {
  std::vector<std::thread::id> threads(count);
  std::atomic<int> arrived = 0;
  parallel_for(count, [&](int at) {
    threads[at] = std::this_thread::get_id();
    for (++arrived; arrived < count;) std::this_thread::yield();
  });
  return threads;
}

int running_workers() {
  int running = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    running += status.find("(halcast) R") != std::string::npos;
  }
  return running;
}

TEST(Threads, EachTaskRunsOnce) {
  for (int count = 0; count <= 4; ++count) EXPECT_TRUE(runs_each_task_once(count, 2000)) << count;
}

TEST(Threads, TheCallerTakesPartAndEachTaskKeepsItsThread) {
  const auto threads = meet(3);
  EXPECT_EQ(threads[0], std::this_thread::get_id());
  EXPECT_EQ(meet(3), threads);
}

TEST(Threads, IdleWorkersSleepAndWakeAgain) {
  meet(2);
  for (int look = 0; look < 10000 && running_workers() > 0; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(running_workers(), 0);
  EXPECT_NE(meet(2)[1], std::this_thread::get_id());
}

TEST(Threads, ABriefJobAfterAPauseStaysWithItsCaller) {
  meet(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::vector<std::thread::id> threads(2);
  const auto task = [](void* state, int index) {
    static_cast<std::thread::id*>(state)[index] = std::this_thread::get_id();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));  // A woken worker would start.
  };
  const Parallel pool = for_brief_job(thread_pool());
  pool.run(pool.user, 2, task, threads.data());
  EXPECT_EQ(threads, std::vector(2, std::this_thread::get_id()));
}

TEST(Threads, MovedWorkersStayUnpinned) {
  EXPECT_TRUE(runs_each_task_once(4, 2000));
  std::vector<int> cores(4);
  std::atomic<int> arrived = 0;
  parallel_for(4, [&](int at) {
    cores[at] = thread_pool().threads;
    for (++arrived; arrived < 4;) std::this_thread::yield();
  });
  EXPECT_EQ(cores, std::vector(4, thread_pool().threads));
}

TEST(Threads, NestedAndConcurrentCallsFinish) {
  parallel_for(2, [](int) { EXPECT_TRUE(runs_each_task_once(2, 100)); });
  std::vector<std::jthread> callers;
  for (int at = 0; at < 8; ++at) {
    callers.emplace_back([] { EXPECT_TRUE(runs_each_task_once(2, 2000)); });
  }
}

TEST(Threads, AForkedChildGetsWorkersOfItsOwn) {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer allows no new thread after a fork";
#endif
#endif
  meet(2);
  EXPECT_TRUE(holds_in_child([] { return meet(2)[1] != std::this_thread::get_id(); }));
}

TEST(Threads, TheCountObeysAffinity) {
  EXPECT_TRUE(holds_in_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && thread_pool().threads == 1 &&
           thread_pool(8).threads == 1;
  }));
  EXPECT_EQ(thread_pool(1).threads, 1);
  EXPECT_THROW(thread_pool(-1), Error);
}

}  // namespace
}  // namespace halcast
