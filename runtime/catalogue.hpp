// Tables of prebuilt kernels, one for each instruction set, and the choice among them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/kernel.hpp"
#include "runtime/kernel_key.hpp"

namespace halcast {

enum class Isa : uint8_t { Sse41, Avx2, Avx512, Neon };

// As HALCAST_ISA spells it.
std::string_view name_of(Isa isa);
bool cpu_supports(Isa isa);

// A generated table, constant-initialised.
struct Catalogue {
  struct Entry {
    KernelKey key;
    Kernel kernel;  // Null in an empty slot.
  };

  Isa isa;
  std::span<const Entry> slots;  // Open addressing; the size is a power of two.

  // Takes a few nanoseconds. Throws Error, naming the op and dtype, if the build left it out.
  Kernel find(KernelKey key) const;
};

// The one that HALCAST_ISA names, or else the best that the CPU supports. Throws Error if the
// variable names one that is unknown, or that the CPU or `catalogues` lacks.
const Catalogue& choose_catalogue(std::span<const Catalogue* const> catalogues);

// Those linked into the kernel library, and the choice among them, which is made once.
std::span<const Catalogue* const> built_catalogues();
const Catalogue& default_catalogue();

}  // namespace halcast
