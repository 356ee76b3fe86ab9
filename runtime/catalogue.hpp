// Tables of prebuilt kernels, one for each instruction set, and the choice among them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/compounds.hpp"
#include "runtime/isa.hpp"
#include "runtime/kernel.hpp"
#include "runtime/kernel_key.hpp"

namespace halcast {

bool cpu_supports(Isa isa);

// What the kernel does, without its dtypes: "add", "reduce_add", "exp_subtract", "transpose".
inline std::string name_of(KernelKey key) {
  constexpr std::array kKinds = {"",           "reduce_",   "count",    "gather",
                                 "",           "copy_rows", "fill",     "deinterleave",
                                 "interleave", "transpose", "copy_any", "compiled"};
  std::string name = kKinds[static_cast<size_t>(key.kind)];
  if (key.kind <= KernelKind::Reduce) name += info_of(key.op).name;
  if (key.kind != KernelKind::Compound) return name;
  for (const auto [kind, op, dtype] : kCompounds[key.variant].tokens()) {
    if (kind < Compound::Kind::Map) continue;
    if (!name.empty()) name += '_';
    name.append(kind == Compound::Kind::Reduce ? "reduce_" : "").append(info_of(op).name);
  }
  return name;
}

// Where the search for a key starts.
constexpr size_t hash_of(KernelKey key) {
  uint64_t bits = static_cast<uint8_t>(key.variant);
  bits = bits << 8 | static_cast<uint8_t>(key.result);
  bits = bits << 8 | static_cast<uint8_t>(key.dtype);
  bits = bits << 8 | static_cast<uint8_t>(key.op);
  bits = bits << 8 | static_cast<uint8_t>(key.kind);
  return bits * 0x9e3779b97f4a7c15 >> 40;
}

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
  Kernel look_up(KernelKey key) const;  // Null if so.
};

// The one that HALCAST_ISA names, or else the best that the CPU supports. Throws Error if the
// variable names one that is unknown, or that the CPU or `catalogues` lacks.
const Catalogue& choose_catalogue(std::span<const Catalogue* const> catalogues);

// Those linked into the kernel library, and the choice among them, which is made once.
std::span<const Catalogue* const> built_catalogues();
const Catalogue& default_catalogue();

}  // namespace halcast
