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

// Asks for huge pages under a large block that someone else allocated. It takes effect at once only
// where the memory is still untouched.
void advise_huge_pages(void* data, size_t bytes);

// The most that this process could hold: physical memory, or its address-space or container limit
// if lower. It costs a system call.
size_t memory_capacity();

// The pool keeps this much in released blocks, or one run's worth if that is more.
inline constexpr size_t kPoolBudget = size_t{256} << 20;

// Tells the pool that one run allocates `bytes` in all.
void note_run_footprint(size_t bytes);

// Returns the large released blocks to the system, and says how many bytes they held.
size_t release_idle_memory();

}  // namespace halcast
