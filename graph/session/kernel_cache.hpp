// Compiles each program once.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

#include "runtime/calls/kernel_compiler.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace halcast {

// Safe for any number of threads. One compiles at a time, and a fork waits for it.
class KernelCache final : public KernelCompiler {
 public:
  // Plans hold bare addresses of code, so none is freed: past `limit` kernels there are no more.
  KernelCache(std::function<Kernel(const Program&)> generate, size_t limit)
      : generate_(std::move(generate)), limit_(limit) {}

  Kernel compile(const Program& program) override {
    if (const Entry* known = slot_of(program).entry) return known->kernel;
    const std::scoped_lock lock(mutex_);
    // Another thread may have compiled the same meanwhile.
    const auto [link, known] = slot_of(program);
    if (known != nullptr) return known->kernel;
    if (size_ == limit_) return nullptr;
    const Kernel kernel = generate_(program);
    link = &entries_.emplace_back(program, kernel);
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

  std::function<Kernel(const Program&)> generate_;
  size_t limit_;
  ForkSafeMutex mutex_;
  std::deque<Entry> entries_;
  std::atomic<Entry*> root_ = nullptr;
  std::atomic<size_t> size_ = 0;
};

}  // namespace halcast
