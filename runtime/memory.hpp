// The buffer pool. Fresh pages cost ten times what a kernel does, so released blocks are reused.
#pragma once

#include <cstddef>
#include <memory>

namespace halcast {

inline constexpr size_t kAlignment = 64;

struct ReturnToPool {
  size_t bytes = 0;
  void operator()(std::byte* block) const noexcept;
};

using Buffer = std::unique_ptr<std::byte, ReturnToPool>;

// Uninitialised, aligned to kAlignment and never null. Throws Error if it cannot fit in memory.
Buffer allocate(size_t bytes);

// The most that this process could hold: physical memory, or its address-space limit if lower.
size_t memory_capacity();

}  // namespace halcast
