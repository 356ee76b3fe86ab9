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
int register_bytes();
inline bool has_fma() { return target_isa() != Isa::Sse41; }

// Whether there are masked loads and stores for elements of `size` bytes.
inline bool can_mask(int size) {
  return target_isa() == Isa::Avx512 || (target_isa() == Isa::Avx2 && size >= 4);
}

}  // namespace halcast::gen
