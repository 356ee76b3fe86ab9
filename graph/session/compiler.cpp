#include "halcast/compiler.hpp"

#include <atomic>
#include <mutex>

#include "compiler/module.hpp"
#include "graph/session/compiler_module.hpp"
#include "graph/session/kernel_cache.hpp"

namespace halcast {
namespace {

constexpr size_t kMaxKernels = 4096;

std::atomic<decltype(halcast_compile_kernel)*> compile_kernel = nullptr;

// Never destroyed, since other threads may still be planning at exit.
KernelCache& cache() {
  static auto* const instance = new KernelCache(
      [](const Program& program) { return (*compile_kernel)(program, default_catalogue().isa); },
      kMaxKernels);
  return *instance;
}

}  // namespace

KernelCompiler& default_compiler() {
  if (compile_kernel == nullptr) {
    // A fork must not copy Halide half loaded.
    static auto* const loading = new ForkSafeMutex;
    const std::scoped_lock lock(*loading);
    compile_kernel = compiler_function<decltype(halcast_compile_kernel)>("halcast_compile_kernel");
  }
  return cache();
}

size_t compiled_kernel_count() { return cache().size(); }

}  // namespace halcast
