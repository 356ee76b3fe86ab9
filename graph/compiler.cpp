#include "graph/compiler.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

KernelCompiler* load_compiler() {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(load_compiler), &self);
  const auto path =
      std::filesystem::path(self.dli_fname).replace_filename("libhalcast_compiler.so");
  void* const module = dlopen(path.c_str(), RTLD_NOW);
  if (module == nullptr) fail(ErrorKind::Unsupported, "cannot compile kernels: ", dlerror());
  const auto make =
      reinterpret_cast<KernelCompiler* (*)(Isa)>(dlsym(module, "halcast_new_compiler"));
  return make(default_catalogue().isa);
}

}  // namespace

KernelCompiler& default_compiler() {
  static KernelCompiler* const compiler = load_compiler();
  return *compiler;
}

}  // namespace halcast
