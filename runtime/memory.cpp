#include "runtime/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "halcast/small_vector.hpp"
#include "runtime/cgroup.hpp"
#include "runtime/fail.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace halcast {
namespace {

// Recycling would hide overruns and stale pointers from AddressSanitizer.
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kRecycle = false;
#elif defined(__has_feature)
constexpr bool kRecycle = !__has_feature(address_sanitizer);
#else
constexpr bool kRecycle = true;
#endif

constexpr size_t kMaxSmall = size_t{256} << 10;
constexpr size_t kThreadBudget = size_t{4} << 20;
constexpr size_t kHugePage = size_t{2} << 20;

// Four classes to each doubling, so that shapes which change a little still find a block.
struct SizeClass {
  size_t index;
  size_t bytes;
};

constexpr SizeClass size_class(size_t bytes) {
  const size_t last = std::max<size_t>(bytes, 1) - 1;
  const size_t shift = std::bit_width(last | 4 * kAlignment) - 3;
  return {4 * (shift - std::countr_zero(kAlignment)) + (last >> shift), ((last >> shift) + 1)
                                                                            << shift};
}

[[noreturn]] void fail_to_allocate(size_t bytes) {
  fail(ErrorKind::Memory, "cannot allocate ", bytes, " more bytes: this process may hold ",
       memory_capacity(), " in all");
}

std::byte* allocate_from_heap(size_t bytes) {
  void* block = nullptr;
  if (posix_memalign(&block, kAlignment, bytes) != 0) fail_to_allocate(bytes);
  return static_cast<std::byte*>(block);
}

// Small blocks wait with the thread that released them: no lock, and still in its cache.
class ThreadCache {
 public:
  std::byte* take(SizeClass size) {
    Link* const block = lists_[size.index];
    if (block == nullptr) [[unlikely]] {
      return allocate_from_heap(size.bytes);
    }
    lists_[size.index] = block->next;
    room_ += size.bytes;
    return reinterpret_cast<std::byte*>(block);
  }

  void give(std::byte* block, SizeClass size) {
    if (room_ < size.bytes && !make_room()) [[unlikely]] {
      return std::free(block);
    }
    lists_[size.index] = new (block) Link{lists_[size.index]};
    room_ -= size.bytes;
  }

 private:
  struct Link {
    Link* next;
  };

  // The cache has no destructor, so that using it needs no guard; this closes it at thread exit.
  struct Closer {
    ThreadCache* cache;
    ~Closer() {
      cache->clear();
      cache->closed_ = true;
    }
  };

  // Starting afresh lets the sizes now in use displace those of the past.
  [[gnu::noinline]] bool make_room() {
    if (closed_) return false;
    thread_local const Closer closer{this};
    clear();
    room_ = kThreadBudget;
    return true;
  }

  void clear() {
    for (Link*& list : lists_) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    room_ = 0;
  }

  std::array<Link*, size_class(kMaxSmall).index + 1> lists_{};
  size_t room_ = 0;
  bool closed_ = false;
};

constinit thread_local ThreadCache thread_cache;

// Null if the system refuses. All but a last, partial huge page of it gets huge pages.
std::byte* map_pages(size_t size) {
  const size_t slack = size >= kHugePage ? kHugePage : 0;
  void* const mapping =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* const start = static_cast<std::byte*>(mapping);
  if (slack == 0) return start;

  const size_t head = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (head > 0) munmap(start, head);
  munmap(start + head + size, slack - head);
  madvise(start + head, size, MADV_HUGEPAGE);
  return start + head;
}

constinit std::atomic<size_t> largest_footprint = 0;

// Large blocks are mappings that all threads share.
class PagePool {
 public:
  std::byte* take(size_t bytes) {
    if (bytes > SIZE_MAX / 2) fail_to_allocate(bytes);
    const size_t size = size_class(bytes).bytes;
    const std::lock_guard lock(mutex_);
    std::byte* block = reuse(size);
    if (block == nullptr) block = map(size);
    if (block == nullptr) fail_to_allocate(bytes);
    live_bytes_ += size;
    return block;
  }

  void give(std::byte* block, size_t bytes) {
    const size_t size = size_class(bytes).bytes;
    // Size classes round a run's blocks up by as much as a quarter.
    const size_t footprint = largest_footprint.load(std::memory_order_relaxed) / 4 * 5;
    const std::lock_guard lock(mutex_);
    trim(std::max({kPoolBudget, footprint, size}) - size);
    if (idle_.size() == kMaxIdleBlocks) trim(idle_bytes_ - 1);
    idle_.push_back({block, size});
    idle_bytes_ += size;
    live_bytes_ -= size;
  }

  size_t release_idle() {
    const std::lock_guard lock(mutex_);
    const size_t released = idle_bytes_;
    trim(0);
    return released;
  }

 private:
  struct Mapping {
    std::byte* start;
    size_t size;
  };

  static constexpr size_t kMaxIdleBlocks = kPoolBudget / kMaxSmall;

  // The latest block of that size, as the likeliest to be in cache.
  std::byte* reuse(size_t size) {
    for (size_t at = idle_.size(); at-- > 0;) {
      if (idle_[at].size != size) continue;
      std::byte* const block = idle_[at].start;
      idle_.erase(&idle_[at]);
      idle_bytes_ -= size;
      return block;
    }
    return nullptr;
  }

  // The system would grant more than it has, and kill the process when the pages are touched.
  std::byte* map(size_t size) {
    const size_t capacity = memory_capacity();
    if (live_bytes_ + size > capacity) return nullptr;
    trim(std::min(kPoolBudget, capacity - live_bytes_ - size));
    if (std::byte* const block = map_pages(size)) return block;
    trim(0);
    return map_pages(size);
  }

  void trim(size_t budget) {
    Mapping* oldest = idle_.begin();
    for (; idle_bytes_ > budget; ++oldest) {
      munmap(oldest->start, oldest->size);
      idle_bytes_ -= oldest->size;
    }
    if (oldest != idle_.begin()) idle_.erase(idle_.begin(), oldest);
  }

  ForkSafeMutex mutex_;
  SmallVector<Mapping, kMaxIdleBlocks> idle_;  // Oldest first. Inline, so that `give` cannot throw.
  size_t idle_bytes_ = 0;
  size_t live_bytes_ = 0;
};

// Never destroyed, since static objects may hold buffers.
PagePool& page_pool() {
  static auto* const pool = new PagePool;
  return *pool;
}

}  // namespace

Buffer allocate(size_t bytes) {
  if constexpr (!kRecycle) {
    if (bytes > kMaxSmall && bytes > memory_capacity()) fail_to_allocate(bytes);
    return {allocate_from_heap(std::max<size_t>(bytes, 1)), {bytes}};
  }
  return {bytes <= kMaxSmall ? thread_cache.take(size_class(bytes)) : page_pool().take(bytes),
          {bytes}};
}

void ReturnToPool::operator()(std::byte* block) const noexcept {
  if constexpr (!kRecycle) return std::free(block);
  if (bytes <= kMaxSmall) return thread_cache.give(block, size_class(bytes));
  page_pool().give(block, bytes);
}

void advise_huge_pages(void* data, size_t bytes) {
  if (bytes < 2 * kHugePage) return;
  const size_t head = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  const size_t whole = (bytes - head) / kHugePage * kHugePage;
  madvise(static_cast<std::byte*>(data) + head, whole, MADV_HUGEPAGE);
}

size_t memory_capacity() {
  static const size_t installed = std::min<size_t>(
      cgroup_limits().memory, static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE));
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) != 0) return installed;
  return std::min<size_t>(installed, address_space.rlim_cur);
}

void note_run_footprint(size_t bytes) {
  size_t largest = largest_footprint.load(std::memory_order_relaxed);
  while (bytes > largest && !largest_footprint.compare_exchange_weak(largest, bytes)) {
  }
}

size_t release_idle_memory() { return page_pool().release_idle(); }

}  // namespace halcast
