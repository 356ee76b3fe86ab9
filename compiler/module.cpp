#include "compiler/module.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>

#include "compiler/load_object.hpp"
#include "generators/kernels/kernels.hpp"

namespace Halide {  // NOLINT(readability-identifier-naming)
struct Target;
Target get_host_target();
}  // namespace Halide

namespace halcast {
namespace {

// The library does not tell its version, but the header that comes with it does.
std::string read_halide_version() {
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(Halide::get_host_target), &library) != 0) {
    std::ifstream header(std::filesystem::path(library.dli_fname).parent_path() /
                         "../include/HalideRuntime.h");
    for (std::string word; header >> word;) {
      if (word == "HALIDE_VERSION_MAJOR" && header >> word) return word;
    }
  }
  // A library on its own is trusted, since it had every symbol that the module needs.
  return std::to_string(kHalideVersion);
}

// Halide writes objects only to paths, so it gets that of a file in memory. Empty without /proc.
std::string compile_to_object(const gen::KernelDefinition& definition, Isa isa) {
  const int file = memfd_create("halcast", MFD_CLOEXEC);
  if (file < 0) return {};
  const std::shared_ptr<void> closer(nullptr, [file](void*) { close(file); });
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  std::ifstream object(path, std::ios::binary);
  if (!object) return {};
  gen::compile_to_file({&definition, 1}, isa, path);
  return {std::istreambuf_iterator<char>(object), {}};
}

}  // namespace

const char* halcast_module_version() { return HALCAST_VERSION; }

const char* halcast_halide_version() {
  static const std::string version = read_halide_version();
  return version.c_str();
}

Kernel halcast_compile_kernel(const Program& program, Isa isa) {
  const gen::KernelDefinition definition = gen::define_kernel("halcast_compiled", program);
  if (const std::string object = isa == Isa::Neon ? "" : compile_to_object(definition, isa);
      !object.empty()) {
    if (void* code = load_object(object, definition.symbol)) return reinterpret_cast<Kernel>(code);
  }
  // Not freed even at exit, when other threads may still be running.
  return (new gen::LoadedKernel(gen::compile_and_load(definition, isa)))->kernel;
}

}  // namespace halcast
