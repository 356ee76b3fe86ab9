#include "compiler/module.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "generators/schedule/program_kernel.hpp"

namespace Halide::Internal {
int get_llvm_version();
}

namespace halcast {
namespace {

// The library does not tell its version, but the header that comes with it does.
std::string read_halide_version() {
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(Halide::Internal::get_llvm_version), &library) != 0) {
    std::ifstream header(std::filesystem::path(library.dli_fname).parent_path() /
                         "../include/HalideRuntime.h");
    for (std::string word; header >> word;) {
      if (word == "HALIDE_VERSION_MAJOR" && header >> word) return word;
    }
  }
  // A library on its own is trusted, since it had every symbol that the module needs.
  return std::to_string(kHalideVersion);
}

}  // namespace

const char* halcast_module_version() { return HALCAST_VERSION; }

const char* halcast_halide_version() {
  static const std::string version = read_halide_version();
  return version.c_str();
}

Kernel halcast_compile_kernel(const Program& program, Isa isa) {
  // Not even at exit, when other threads may still be running.
  return (new gen::LoadedKernel(gen::compile_and_load(program, isa)))->kernel;
}

}  // namespace halcast
