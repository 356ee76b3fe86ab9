#include "python/gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace halcast::python {
namespace {

constinit std::atomic<int> delays = 0;

void wait_for_delays() {
  for (int count = delays; count > 0; count = delays) delays.wait(count);
}

}  // namespace

void Parking::park_unless_main() {
  while (gettid() != getpid()) pause();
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
