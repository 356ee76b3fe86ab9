// The module's entry point for kernels that are compiled ahead of time.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "runtime/catalogue.hpp"
#include "runtime/program.hpp"

namespace halcast {

struct KernelOrder {
  std::vector<Isa> isas;
  std::set<KernelKey> keys;
  std::vector<Program> programs;
};

// Writes kernels_*.o, and catalogues.cpp, which defines built_catalogues() with the keys and
// standalone::compiled_kernels() with the programs in their order. Throws Error.
extern "C" [[gnu::visibility("default")]] void halcast_write_kernels(
    const KernelOrder& order, const std::filesystem::path& folder);

}  // namespace halcast
