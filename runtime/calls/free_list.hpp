// Lays out buffers with known lifetimes in one block of memory.
#pragma once

#include <cstdint>

#include "halcast/small_vector.hpp"
#include "runtime/memory.hpp"
#include "runtime/sizes/size.hpp"

namespace halcast {

class FreeList {
 public:
  // The offset of a released buffer of the same size, or else of a new one.
  Size take(Size bytes) {
    for (size_t at = free_.size(); at-- > 0;) {
      if (!matches(free_[at].bytes, bytes)) continue;
      const Size offset = free_[at].offset;
      free_.erase(free_.begin() + at);
      return offset;
    }
    return take_new(bytes);
  }

  // The spare line keeps buffers of equal size from aliasing in the cache.
  Size take_new(Size bytes) {
    constexpr auto kLine = static_cast<int64_t>(kAlignment);
    const Size offset = size_;
    size_ += ceil_divide(bytes, kLine) * kLine + kLine;
    return offset;
  }

  void release(Size offset, Size bytes) { free_.push_back({offset, bytes}); }
  Size size() const { return size_; }

 private:
  struct Block {
    Size offset;
    Size bytes;
  };

  SmallVector<Block, 8> free_;
  Size size_ = 0;
};

}  // namespace halcast
