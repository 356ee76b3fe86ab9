#include "halcast/compiler.hpp"

#include <atomic>
#include <mutex>

#include "compiler/module.hpp"
#include "graph/compiler_module.hpp"
#include "runtime/fork_safe_mutex.hpp"
#include "runtime/plan/plan.hpp"

namespace halcast {
namespace {

// Plans hold bare addresses of code, so none is freed, and this bounds its memory.
constexpr size_t kMaxKernels = 2048;

class CachingCompiler final : public KernelCompiler {
 public:
  void load() {
    if (compile_ != nullptr) return;
    const std::scoped_lock lock(mutex_);
    compile_ = compiler_function<decltype(halcast_compile_kernel)>("halcast_compile_kernel");
  }

  Kernel compile(const Program& program) override {
    if (const Entry* known = slot_of(program).entry) return known->kernel;
    const std::scoped_lock lock(mutex_);
    // Another thread may have compiled the same meanwhile.
    const auto [link, known] = slot_of(program);
    if (known != nullptr) return known->kernel;
    if (size_ == kMaxKernels) return nullptr;
    const Kernel kernel = compile_.load()(program, default_catalogue().isa);
    link = new Entry{program, kernel};
    ++size_;
    return kernel;
  }

  size_t size() const { return size_; }

 private:
  // A search tree that only gains leaves, so that readers take no lock and wait for no compile.
  struct Entry {
    Program program;
    Kernel kernel;
    std::atomic<Entry*> less = nullptr;
    std::atomic<Entry*> greater = nullptr;
  };

  struct Slot {
    std::atomic<Entry*>& link;
    Entry* entry;  // What it held: the program's, or null.
  };

  Slot slot_of(const Program& program) {
    for (std::atomic<Entry*>* link = &root_;;) {
      Entry* const entry = *link;
      if (entry == nullptr || entry->program == program) return {*link, entry};
      link = program < entry->program ? &entry->less : &entry->greater;
    }
  }

  ForkSafeMutex mutex_;  // Held inside the module, so that a fork never copies LLVM at work.
  std::atomic<decltype(halcast_compile_kernel)*> compile_ = nullptr;
  std::atomic<Entry*> root_ = nullptr;
  std::atomic<size_t> size_ = 0;
};

CachingCompiler& the_compiler() {
  static auto* const compiler = new CachingCompiler;
  return *compiler;
}

}  // namespace

KernelCompiler& default_compiler() {
  the_compiler().load();
  return the_compiler();
}

size_t compiled_kernel_count() { return the_compiler().size(); }

}  // namespace halcast
