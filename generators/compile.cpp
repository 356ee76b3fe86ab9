#include "generators/compile.hpp"

#include "generators/backend/lowering.hpp"
#include "generators/target.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using Halide::Target;

Halide::Module module_of(std::span<const KernelDefinition> kernels, Isa isa, bool to_load) {
  // Kernels trust their caller, and need nothing of Halide's runtime.
  Target target = target_of(isa);
  target.set_features({Target::NoRuntime, Target::NoAsserts, Target::NoBoundsQuery,
                       Target::StrictFloat, Target::LargeBuffers});
  Halide::Module module("halcast", to_load ? target.with_feature(Target::JIT) : target);
  module.set_any_strict_float(true);
  for (const KernelDefinition& kernel : kernels) {
    const Halide::Module pipeline = kernel.build(Halide::GeneratorContext(target));
    if (!pipeline.buffers().empty())
      fail(ErrorKind::Unsupported, "a kernel cannot read a Halide::Buffer of its own");
    append_kernel(module, kernel.symbol, pipeline);
  }
  return module;
}

// Halide's errors are not std::exceptions.
[[noreturn]] void rethrow(const Halide::Error& error) {
  fail(ErrorKind::Unsupported, "Halide cannot compile a kernel: ", error.what());
}

}  // namespace

void compile_to_file(std::span<const KernelDefinition> kernels, Isa isa,
                     const std::filesystem::path& path) try {
  module_of(kernels, isa, /*to_load=*/false)
      .compile({{Halide::OutputFileType::object, path.string()}});
} catch (const Halide::Error& error) {
  rethrow(error);
}

LoadedKernel compile_and_load(const KernelDefinition& definition, Isa isa) try {
  return load_kernel(module_of({&definition, 1}, isa, /*to_load=*/true));
} catch (const Halide::Error& error) {
  rethrow(error);
}

}  // namespace halcast::gen
