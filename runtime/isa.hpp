// The instruction sets that kernels are generated for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace halcast {

enum class Isa : uint8_t { Sse41, Avx2, Avx512, Neon };

struct IsaInfo {
  Isa isa;
  std::string_view name;  // As HALCAST_ISA spells it.
  int vector_bytes;
  bool has_fma;
  int least_masked_bytes;  // The smallest element that it can load and store under a mask, or 0.
  std::string_view halide_target;
};

// NEON is the ARMv8.0 baseline, which has conversions for float16.
inline constexpr auto kIsas = std::to_array<IsaInfo>({
    {Isa::Sse41, "sse41", 16, false, 0, "x86-64-linux-sse41"},
    {Isa::Avx2, "avx2", 32, true, 4, "x86-64-linux-sse41-avx-avx2-f16c-fma"},
    {Isa::Avx512, "avx512", 64, true, 1,
     "x86-64-linux-sse41-avx-avx2-f16c-fma-avx512-avx512_skylake"},
    {Isa::Neon, "neon", 16, true, 0, "arm-64-linux"},
});

constexpr const IsaInfo& info_of(Isa isa) { return kIsas[static_cast<size_t>(isa)]; }
constexpr std::string_view name_of(Isa isa) { return info_of(isa).name; }

}  // namespace halcast
