// Lays out buffers with known lifetimes in one block of memory.
#pragma once

#include <cstdint>

#include "halcast/small_vector.hpp"
#include "runtime/memory.hpp"

namespace halcast {

class FreeList {
 public:
  // The offset of a released buffer of the same size, or else of a new one.
  int64_t take(int64_t bytes) {
    for (size_t at = free_.size(); at-- > 0;) {
      if (free_[at].bytes != bytes) continue;
      const int64_t offset = free_[at].offset;
      free_.erase(free_.begin() + at);
      return offset;
    }
    return take_new(bytes);
  }

  // The spare line keeps buffers of equal size from aliasing in the cache.
  int64_t take_new(int64_t bytes) {
    constexpr auto kLine = static_cast<int64_t>(kAlignment);
    const int64_t offset = size_;
    size_ += (bytes + kLine - 1) / kLine * kLine + kLine;
    return offset;
  }

  void release(int64_t offset, int64_t bytes) { free_.push_back({offset, bytes}); }
  int64_t size() const { return size_; }

 private:
  struct Block {
    int64_t offset;
    int64_t bytes;
  };

  SmallVector<Block, 8> free_;
  int64_t size_ = 0;
};

}  // namespace halcast
