// Giving up the GIL, safely also in a daemon thread while the interpreter exits.
#pragma once

#include <nanobind/nanobind.h>

namespace halcast::python {

// Python ends a daemon thread that asks for the GIL during its exit by unwinding the stack, which
// aborts the process at the first noexcept frame. This stops the thread for good instead.
struct Parking {
  ~Parking() {
    if (Py_IsInitialized() == 0) [[unlikely]] {
      park_unless_main();
    }
  }
  static void park_unless_main();
};

// For each bound function, since any call into Python or NumPy may give up the GIL.
using ParkedAtExit = nanobind::call_guard<Parking>;

class GilRelease {
 public:
  GilRelease();
  GilRelease(const GilRelease&) = delete;
  ~GilRelease() noexcept(false) {
    const Parking parking;
    PyEval_RestoreThread(state_);
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// For a run without the GIL to call as often as it likes. Every so often it runs Python's signal
// handlers, and throws what they raise, such as KeyboardInterrupt.
void check_signals();

// While one of these lives, the process's exit waits before it destroys static objects.
struct ExitDelay {
  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ~ExitDelay();
};

// Lets other Python threads run during kernels, unless those are too quick to pay for that.
void without_gil_unless(bool quick, auto run_kernels) {
  if (quick) return run_kernels();
  const GilRelease release;
  run_kernels();
}

// The same for loading, planning and compiling, which read the statics of ONNX, Halide and halcast.
auto prepare_without_gil(auto work) {
  const GilRelease release;
  const ExitDelay delay;
  return work();
}

}  // namespace halcast::python
