#include "graph/session/compiler_module.hpp"

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "compiler/module.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

// The dynamic loader looks for it along the program's run path, and for Halide along the module's.
constexpr char kModule[] = "libhalcast_compiler.so";

[[noreturn]] void refuse(std::string_view reason) {
  fail(ErrorKind::Unsupported, "cannot compile kernels: ", reason, ". That needs ", kModule,
       " of halcast " HALCAST_VERSION " and Halide ", kHalideVersion,
       ". Get them with `pip install 'halcast[compile]'`, or name their folders in "
       "LD_LIBRARY_PATH");
}

void* find(void* module, const char* symbol) {
  void* const address = dlsym(module, symbol);
  if (address == nullptr) refuse(text_of("the module has no ", symbol));
  return address;
}

void* load_module() {
  void* const module = dlopen(kModule, RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) refuse(dlerror());
  const auto ask = [&](const char* symbol) -> std::string_view {
    return reinterpret_cast<const char* (*)()>(find(module, symbol))();
  };
  if (const auto version = ask("halcast_module_version"); version != HALCAST_VERSION) {
    refuse(text_of("the module is of halcast ", version));
  }
  if (const auto version = ask("halcast_halide_version"); version != text_of(kHalideVersion)) {
    refuse(text_of("found Halide ", version));
  }
  return module;
}

}  // namespace

void* find_in_compiler_module(const char* symbol) { return find(load_module(), symbol); }

}  // namespace halcast
