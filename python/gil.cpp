#include "python/gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

namespace halcast::python {
namespace {

using Clock = std::chrono::steady_clock;

// Taking the GIL may mean waiting 5 ms for another thread.
constexpr std::chrono::milliseconds kSignalPeriod(50);

constinit thread_local Clock::time_point last_with_gil;
constinit std::atomic<int> delays = 0;

void wait_for_delays() {
  for (int count = delays; count > 0; count = delays) delays.wait(count);
}

}  // namespace

void Parking::park_unless_main() {
  while (gettid() != getpid()) pause();
}

GilRelease::GilRelease() { last_with_gil = Clock::now(); }

void check_signals() {
  if (Clock::now() - last_with_gil < kSignalPeriod) return;
  // Python handles signals on its main thread alone.
  if (gettid() == getpid()) {
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  }
  last_with_gil = Clock::now();
}

ExitDelay::ExitDelay() {
  [[maybe_unused]] static const int registered =
      Py_AtExit(wait_for_delays) | pthread_atfork(nullptr, nullptr, [] { delays = 0; });
  ++delays;
}

ExitDelay::~ExitDelay() {
  --delays;
  delays.notify_all();
}

}  // namespace halcast::python
