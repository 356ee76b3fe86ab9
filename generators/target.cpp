#include "generators/target.hpp"

#include <string>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using Halide::Target;

thread_local Isa current_isa = Isa::Sse41;

Isa isa_of(const Target& target) {
  const bool is_plain = target.bits == 64 && !target.features_any_of({Target::SVE, Target::SVE2});
  if (is_plain && target.arch == Target::ARM) return Isa::Neon;
  if (is_plain && target.arch == Target::X86) {
    if (target.features_any_of({Target::AVX512_Skylake, Target::AVX512_Cannonlake,
                                Target::AVX512_Zen4, Target::AVX512_Zen5,
                                Target::AVX512_SapphireRapids}))
      return Isa::Avx512;
    if (target.has_feature(Target::AVX2)) return Isa::Avx2;
    if (target.features_any_of({Target::SSE41, Target::AVX})) return Isa::Sse41;
  }
  fail(ErrorKind::Unsupported, "halcast has no schedules for the target ", target.to_string(),
       "; use arm-64, or x86-64 with sse41, avx2 or avx512_skylake");
}

}  // namespace

Target target_of(Isa isa) { return Target(std::string(info_of(isa).halide_target)); }

TargetScope::TargetScope(const Target& target)
    : outer_(std::exchange(current_isa, isa_of(target))) {}
TargetScope::~TargetScope() { current_isa = outer_; }

Isa target_isa() { return current_isa; }

}  // namespace halcast::gen
