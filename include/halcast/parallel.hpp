// How a run spreads over threads.
#pragma once

namespace halcast {

// A parallel-for: `run` calls task(state, i) once for each i below `count`, on any threads and in
// any order, and returns when all have. Tasks do not throw. The default uses the calling thread.
struct Parallel {
  using Task = void (*)(void* state, int index);

  int threads = 1;  // `count` is never above this.
  void (*run)(void* user, int count, Task task, void* state) = nullptr;
  void* user = nullptr;
};

// The process-wide pool, limited to `threads` threads; 0 means every core that the process may use.
Parallel thread_pool(int threads = 0);

}  // namespace halcast
