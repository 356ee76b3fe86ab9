#include "generators/compile.hpp"

#include <array>

#include "generators/backend/builder.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

Halide::Target target_of(Isa isa) {
  // In the order of Isa. NEON is the ARMv8.0 baseline, which has conversions for float16.
  constexpr std::array kTargets = {
      "x86-64-linux-sse41",
      "x86-64-linux-sse41-avx-avx2-f16c-fma",
      "x86-64-linux-sse41-avx-avx2-f16c-fma-avx512-avx512_skylake",
      "arm-64-linux",
  };
  using Halide::Target;
  return Target(kTargets.at(static_cast<size_t>(isa)))
      .with_feature(Target::NoRuntime)
      .with_feature(Target::NoAsserts)
      .with_feature(Target::NoBoundsQuery)
      .with_feature(Target::StrictFloat);
}

Halide::Module empty_module(const Halide::Target& target) {
  Halide::Module module("halcast", target);
  module.set_any_strict_float(true);
  return module;
}

ir::LoweredFunc lower(const KernelDefinition& definition, Isa isa, Halide::LinkageType linkage) {
  Builder builder(isa);
  std::vector<Halide::Argument> signature;
  const auto argument = [&](const std::string& name) {
    signature.emplace_back(name, Halide::Argument::InputScalar, type_of(DType::Int64), 0,
                           Halide::ArgumentEstimates{});
    return builder.declare(DType::Int64, name);
  };
  const KernelArguments arguments{argument("operands"), argument("rows"), argument("columns"),
                                  argument("fault")};
  const ir::Stmt body =
      builder.collect(Builder::ScopeKind::Branch, [&] { definition.emit(arguments); });
  return {definition.symbol, signature, body, linkage, Halide::NameMangling::C};
}

Halide::OutputFileType file_type_of(const std::filesystem::path& path) {
  if (path.extension() == ".s") return Halide::OutputFileType::assembly;
  if (path.extension() == ".ll") return Halide::OutputFileType::llvm_assembly;
  return Halide::OutputFileType::object;
}

// Halide's errors are not std::exceptions.
[[noreturn]] void rethrow(const Halide::Error& error) {
  fail(ErrorKind::Unsupported, "Halide cannot compile a kernel: ", error.what());
}

}  // namespace

void compile_to_file(std::span<const KernelDefinition> kernels, Isa isa,
                     const std::filesystem::path& path) try {
  Halide::Module module = empty_module(target_of(isa));
  for (const KernelDefinition& kernel : kernels) {
    module.append(lower(kernel, isa, Halide::LinkageType::External));
  }
  module.compile({{file_type_of(path), path.string()}});
} catch (const Halide::Error& error) {
  rethrow(error);
}

LoadedKernel compile_and_load(const KernelDefinition& definition, Isa isa) try {
  Halide::Module module = empty_module(target_of(isa).with_feature(Halide::Target::JIT));
  // Halide's loader insists on the wrapper that takes an array of arguments.
  const ir::LoweredFunc function = lower(definition, isa, Halide::LinkageType::ExternalPlusArgv);
  module.append(function);
  const auto code = std::make_shared<ir::JITModule>(module, function);
  return {reinterpret_cast<Kernel>(code->main_function()), code};
} catch (const Halide::Error& error) {
  rethrow(error);
}

}  // namespace halcast::gen
