#include "runtime/catalogue.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "runtime/custom_ops.hpp"
#include "runtime/fail.hpp"

// The linker's names for the ends of the section that holds the AVX-512 kernels' constants.
extern const volatile char constants_begin[] asm("__start_halcast_constants")
    __attribute__((weak, visibility("hidden")));
extern const volatile char constants_end[] asm("__stop_halcast_constants")
    __attribute__((weak, visibility("hidden")));

namespace halcast {
namespace {

// AVX-512 kernels load some constants under a mask. An empty mask, as when isnan meets clean data,
// does not map the constant's page, and until it is mapped each such load is 100 times slower.
void map_constants() {
  constexpr size_t kPageBytes = 4096;
  const size_t bytes = constants_end - constants_begin;
  for (size_t at = 0; bytes > 0 && at < bytes + kPageBytes; at += kPageBytes) {
    [[maybe_unused]] const char read = constants_begin[std::min(at, bytes - 1)];
  }
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_to_find(KernelKey key) {
  fail(ErrorKind::Unsupported, "this build has no kernel for ", name_of(key), " on ", key.dtype,
       key.op == Op::Cast ? text_of(" to ", key.result) : "",
       "; build halcast with it in HALCAST_OPS and HALCAST_DTYPES");
}

Kernel search(const Catalogue& catalogue, KernelKey key) {
  for (size_t slot = hash_of(key);; ++slot) {
    const Catalogue::Entry& entry = catalogue.slots[slot & (catalogue.slots.size() - 1)];
    if (entry.kernel == nullptr || entry.key == key) return entry.kernel;
  }
}

std::string names_of(std::span<const Catalogue* const> catalogues) {
  std::string names;
  for (const Catalogue* catalogue : catalogues) {
    names += text_of(names.empty() ? "" : ", ", name_of(catalogue->isa));
  }
  return names;
}

const Catalogue& named_catalogue(std::span<const Catalogue* const> catalogues,
                                 std::string_view name) {
  for (const Catalogue* catalogue : catalogues) {
    if (name_of(catalogue->isa) != name) continue;
    if (cpu_supports(catalogue->isa)) return *catalogue;
    fail(ErrorKind::Unsupported, "HALCAST_ISA is ", name, ", which this CPU lacks; unset it");
  }
  fail(ErrorKind::Unsupported, "HALCAST_ISA is \"", name, "\", but this build has only ",
       names_of(catalogues), "; name one of those, or unset it");
}

}  // namespace

bool cpu_supports(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  switch (isa) {
    case Isa::Sse41: return __builtin_cpu_supports("sse4.1");
    // These levels of the ABI have all that Halide's targets take for granted, such as F16C, LZCNT
    // and MOVBE. A virtual machine may offer AVX2 without them.
    case Isa::Avx2: return __builtin_cpu_supports("x86-64-v3");
    case Isa::Avx512: return __builtin_cpu_supports("x86-64-v4");
    default: return false;
  }
#else
  return isa == Isa::Neon;
#endif
}

Kernel Catalogue::look_up(KernelKey key) const {
  if (!is_custom(key.op)) return search(*this, key);
  const auto& custom = static_cast<const CustomOp&>(info_of(std::exchange(key.op, kFirstCustomOp)));
  const auto own = std::ranges::find(custom.catalogues, isa, &Catalogue::isa);
  return own == custom.catalogues.end() ? nullptr : search(**own, key);
}

Kernel Catalogue::find(KernelKey key) const {
  const Kernel kernel = look_up(key);
  if (kernel == nullptr) fail_to_find(key);
  return kernel;
}

const Catalogue& choose_catalogue(std::span<const Catalogue* const> catalogues) {
  map_constants();
  const char* const name = std::getenv("HALCAST_ISA");
  if (name != nullptr && *name != '\0') return named_catalogue(catalogues, name);

  const Catalogue* best = nullptr;
  for (const Catalogue* catalogue : catalogues) {
    const int widest = best == nullptr ? 0 : info_of(best->isa).vector_bytes;
    if (cpu_supports(catalogue->isa) && info_of(catalogue->isa).vector_bytes > widest)
      best = catalogue;
  }
  if (best == nullptr) {
    fail(ErrorKind::Unsupported, "this CPU has none of the instruction sets in this build (",
         names_of(catalogues), "); build halcast with another in HALCAST_ISAS");
  }
  return *best;
}

}  // namespace halcast
