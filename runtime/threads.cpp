// The default thread pool. Task i is offered to worker i, whose cache holds its data from the last
// run; the caller does task 0, and then any task whose worker has yet to start.
#include "runtime/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/cgroup.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to span the gap between one run and the next, many times the cost of a wake-up.
constexpr auto kSpinTime = std::chrono::microseconds(200);

// How often a worker that was no help is moved, which takes a few microseconds.
constexpr auto kMoveInterval = std::chrono::milliseconds(1);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Spins for some microseconds, then lets any other thread that needs this core have it.
bool spin_briefly(auto is_ready) {
  for (int turn = 0; turn < 256; ++turn) {
    if (is_ready()) return true;
    relax();
  }
  std::this_thread::yield();
  return false;
}

// Sends `thread` to another of its cores if it is on the calling thread's, and leaves it unpinned.
void move_off_this_core(pthread_t thread) {
  cpu_set_t allowed;
  const int core = sched_getcpu();
  if (core < 0 || pthread_getaffinity_np(thread, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (pthread_setaffinity_np(thread, sizeof others, &others) == 0) {
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
  }
}

// A job and its state share one cache line, so that handing it over moves just that.
class alignas(128) Worker {
 public:
  explicit Worker(int index) : index_(index) {
    // The new thread inherits this mask, and so leaves the application's signals alone.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const auto restore = [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> guard(&previous);
    std::thread thread(&Worker::serve, this);
    thread_ = thread.native_handle();
    thread.detach();
  }

  void offer(Parallel::Task task, void* argument) {
    task_ = task;
    argument_ = argument;
    if (state_.exchange(State::Offered) == State::Asleep) state_.notify_one();
  }

  void take_back_if_unstarted() {
    if (change(State::Offered, State::Idle)) do_task();
  }

  // Linux often wakes a thread on its waker's core, and takes milliseconds to part the two.
  void finish() {
    while (!spin_briefly([&] { return state_.load() != State::Running; })) {
    }
    if (task_core_ != sched_getcpu() || Clock::now() < last_move_ + kMoveInterval) return;
    move_off_this_core(thread_);
    last_move_ = Clock::now();
  }

 private:
  enum class State : uint32_t { Idle, Asleep, Offered, Running };

  // Looks first, so that spinning shares the cache line and does not fight for it.
  bool change(State from, State to) {
    return state_.load() == from && state_.compare_exchange_strong(from, to);
  }

  void do_task() {
    task_(argument_, index_);
    task_core_ = sched_getcpu();
  }

  bool spin_for_offer() {
    const auto deadline = Clock::now() + kSpinTime;
    while (!spin_briefly([&] { return change(State::Offered, State::Running); })) {
      if (Clock::now() > deadline) return false;
    }
    return true;
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "halcast");
    for (;;) {
      if (spin_for_offer()) {
        do_task();
        state_.store(State::Idle, std::memory_order_release);
      } else if (change(State::Idle, State::Asleep)) {
        state_.wait(State::Asleep);
      }
    }
  }

  std::atomic<State> state_ = State::Idle;
  const int index_;
  Parallel::Task task_ = nullptr;
  void* argument_ = nullptr;
  int task_core_ = -1;  // Where the last task ran.
  pthread_t thread_;
  Clock::time_point last_move_;
};

class Pool {
 public:
  // A caller that finds the pool in use, by another thread or by itself, works alone.
  void run(int count, Parallel::Task task, void* state) {
    const bool owner = count > 1 && !busy_.exchange(true, std::memory_order_acquire);
    const int helpers = owner ? start_workers(count - 1) : 0;
    for (int at = 0; at < helpers; ++at) workers_[at]->offer(task, state);
    if (count > 0) task(state, 0);
    for (int index = helpers + 1; index < count; ++index) task(state, index);
    for (int at = 0; at < helpers; ++at) workers_[at]->take_back_if_unstarted();
    for (int at = 0; at < helpers; ++at) workers_[at]->finish();
    last_run_.store(Clock::now(), std::memory_order_relaxed);
    if (owner) busy_.store(false, std::memory_order_release);
  }

  // Waking a worker costs more than it saves one brief run, but pays over a series of them.
  void run_brief(int count, Parallel::Task task, void* state) {
    if (Clock::now() < last_run_.load(std::memory_order_relaxed) + kSpinTime) {
      return run(count, task, state);
    }
    for (int index = 0; index < count; ++index) task(state, index);
    last_run_.store(Clock::now(), std::memory_order_relaxed);
  }

  // Only the thread that forked lives on in the child.
  void forget_workers() {
    std::construct_at(&workers_);
    busy_ = false;
  }

 private:
  // Returns how many of them there are: fewer, if the system allows no more threads.
  int start_workers(int wanted) {
    try {
      workers_.reserve(wanted);
      while (std::ssize(workers_) < wanted) {
        workers_.push_back(std::make_unique<Worker>(static_cast<int>(workers_.size()) + 1));
      }
      return wanted;
    } catch (const std::exception&) {
      return static_cast<int>(workers_.size());
    }
  }

  std::atomic<bool> busy_ = false;
  std::atomic<Clock::time_point> last_run_;  // When it ended.
  std::vector<std::unique_ptr<Worker>> workers_;
};

// Never destroyed, since its threads run until the process ends.
Pool& pool() {
  static Pool* const instance = [] {
    pthread_atfork(nullptr, nullptr, [] { pool().forget_workers(); });
    return new Pool;
  }();
  return *instance;
}

template <auto kMethod>
void call(void* user, int count, Parallel::Task task, void* state) {
  (static_cast<Pool*>(user)->*kMethod)(count, task, state);
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

Parallel thread_pool(int threads) {
  if (threads < 0) fail(ErrorKind::Invalid, "threads is ", threads, "; give 0 for all cores");
  const int cores = usable_cores();
  return {std::min(threads == 0 ? cgroup_limits().cores : threads, cores), call<&Pool::run>,
          &pool()};
}

Parallel for_brief_job(Parallel parallel) {
  if (parallel.run == call<&Pool::run>) parallel.run = call<&Pool::run_brief>;
  return parallel;
}

}  // namespace halcast
