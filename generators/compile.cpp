// A pipeline takes halide_buffer_t, which is slow to fill in for a tile of a few hundred elements,
// and has 32-bit strides. So its lowered body gets a Kernel's arguments instead. That would end if
// Halide let a pipeline take its buffers as addresses and 64-bit strides.
//
// Besides this file, only markers.cpp uses Halide's internal interfaces.
#include "generators/compile.hpp"

#include <bit>
#include <cstddef>
#include <map>

#include "generators/target.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using namespace Halide::Internal;
using Halide::cast;
using Halide::Expr;
using Halide::Int;
using Halide::Target;

Expr argument(const std::string& name) { return Variable::make(Int(64), "kernel." + name); }

class Rebinder : public IRMutator {
 public:
  explicit Rebinder(const std::vector<LoweredArgument>& arguments) {
    int operand = 0;
    for (const LoweredArgument& given : arguments) {
      if (given.is_buffer()) buffers_[given.name + ".buffer"] = {given, operand++};
      if (given.name == "address") ++operand;
    }
    values_ = {{"address", field(0, offsetof(Operand, address))},
               {"row_stride", field(0, offsetof(Operand, row_stride))},
               {"column_stride", field(0, offsetof(Operand, column_stride))},
               {"columns", cast<int>(argument("columns"))},
               {"fault", Halide::reinterpret<void*>(cast<uint64_t>(argument("fault")))}};
  }

  Stmt rebind(const Stmt& body) {
    Stmt result = mutate(body);
    for (const int at : fields_) {
      const Expr value = Load::make(Int(64), "kernel.operands", at, {}, {}, const_true(), {});
      result = LetStmt::make("kernel." + std::to_string(at), value, result);
    }
    return result;
  }

 private:
  using IRMutator::visit;

  Expr field(int operand, size_t offset) {
    const auto at = static_cast<int>((operand * sizeof(Operand) + offset) / sizeof(int64_t));
    fields_.insert(at);
    return argument(std::to_string(at));
  }

  // The answer to a question about a buffer, as an int64. Undefined for any other expression.
  Expr answer(const Expr& question) {
    if (const auto* name = question.as<Variable>()) return answers_[name->name];
    const auto* const call = question.as<Call>();
    if (call == nullptr || !call->name.starts_with("_halide_buffer_get_")) return {};
    const auto& [buffer, operand] = buffers_.at(call->args[0].as<Variable>()->name);
    if (call->name == Call::buffer_get_host) return field(operand, offsetof(Operand, address));
    if (call->name == Call::buffer_get_min) return make_zero(Int(64));
    const bool is_row = buffer.dimensions == 1 || is_const_one(call->args.at(1));
    if (call->name == Call::buffer_get_extent) return argument(is_row ? "rows" : "columns");
    if (call->name != Call::buffer_get_stride) fail(ErrorKind::Unsupported, "a kernel calls ", call->name);
    const Expr bytes = field(operand, is_row ? offsetof(Operand, row_stride) : offsetof(Operand, column_stride));
    return bytes >> std::countr_zero<unsigned>(buffer.type.bytes());
  }

  Expr visit(const Call* call) override {
    const Expr value = answer(call);
    if (!value.defined()) return IRMutator::visit(call);
    return call->type.is_handle() ? Halide::reinterpret(call->type, cast<uint64_t>(value)) : cast(call->type, value);
  }

  Expr visit(const Cast* op) override {
    const Expr value = answer(op->value);
    return value.defined() ? cast(op->type, value) : IRMutator::visit(op);
  }

  Expr visit(const Variable* variable) override {
    return values_.contains(variable->name) ? values_[variable->name] : variable;
  }

  Stmt visit(const LetStmt* let) override {
    answers_[let->name] = answer(let->value);
    return IRMutator::visit(let);
  }

  std::map<std::string, std::pair<Halide::Argument, int>> buffers_;  // With their operands' numbers.
  std::map<std::string, Expr> values_;   // Of the scalar arguments.
  std::map<std::string, Expr> answers_;  // By the names that the body gives them.
  std::set<int> fields_;                 // The int64s of the operands that are read.
};

// Kernels trust their caller, and need nothing of Halide's runtime.
Target bare_target(Isa isa) {
  Target target = target_of(isa);
  target.set_features({Target::NoRuntime, Target::NoAsserts, Target::NoBoundsQuery, Target::StrictFloat, Target::LargeBuffers});
  return target;
}

Halide::Module empty_module(const Target& target) {
  Halide::Module module("halcast", target);
  module.set_any_strict_float(true);
  return module;
}

LoweredFunc lower_kernel(const KernelDefinition& definition, Isa isa, Halide::LinkageType linkage) {
  const Halide::Module module = definition.build(Halide::GeneratorContext(bare_target(isa)));
  const LoweredFunc& pipeline = module.functions().back();
  std::vector<Halide::Argument> signature;
  for (const std::string name : {"operands", "rows", "columns", "fault"}) {
    signature.emplace_back("kernel." + name, Halide::Argument::InputScalar, name == "operands" ? Halide::Handle() : Int(64), 0, Halide::ArgumentEstimates{});
  }
  return {definition.symbol, signature, Rebinder(pipeline.args).rebind(pipeline.body), linkage, Halide::NameMangling::C};
}

// Halide's errors are not std::exceptions.
[[noreturn]] void rethrow(const Halide::Error& error) {
  fail(ErrorKind::Unsupported, "Halide cannot compile a kernel: ", error.what());
}

}  // namespace

void compile_to_file(std::span<const KernelDefinition> kernels, Isa isa,
                     const std::filesystem::path& path) try {
  Halide::Module module = empty_module(bare_target(isa));
  for (const KernelDefinition& kernel : kernels) {
    module.append(lower_kernel(kernel, isa, Halide::LinkageType::External));
  }
  module.compile({{Halide::OutputFileType::object, path.string()}});
} catch (const Halide::Error& error) {
  rethrow(error);
}

LoadedKernel compile_and_load(const KernelDefinition& definition, Isa isa) try {
  Halide::Module module = empty_module(bare_target(isa).with_feature(Target::JIT));
  // Halide's loader insists on the wrapper that takes an array of arguments.
  const LoweredFunc function = lower_kernel(definition, isa, Halide::LinkageType::ExternalPlusArgv);
  module.append(function);
  const auto code = std::make_shared<JITModule>(module, function);
  return {reinterpret_cast<Kernel>(code->main_function()), code};
} catch (const Halide::Error& error) {
  rethrow(error);
}

}  // namespace halcast::gen
