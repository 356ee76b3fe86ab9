// halcast's instruction sets as Halide targets, and the one that this thread is generating for.
#pragma once

#include <Halide.h>

#include "runtime/catalogue.hpp"

namespace halcast::gen {

Halide::Target target_of(Isa isa);

// While one lives, the functions below describe its target. Ops ask them where CPUs differ in what
// is exact or fast. Throws Error unless the target is 64-bit ARM, or x86-64 with SSE4.1.
class TargetScope {
 public:
  explicit TargetScope(const Halide::Target& target);
  ~TargetScope();
  TargetScope(const TargetScope&) = delete;
  TargetScope& operator=(const TargetScope&) = delete;

 private:
  Isa outer_;
};

Isa target_isa();
inline int register_bytes() { return info_of(target_isa()).vector_bytes; }
inline bool has_fma() { return info_of(target_isa()).has_fma; }

// Whether there are masked loads and stores for elements of `size` bytes.
inline bool can_mask(int size) {
  const int least = info_of(target_isa()).least_masked_bytes;
  return least != 0 && size >= least;
}

}  // namespace halcast::gen
