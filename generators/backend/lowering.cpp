// Only this file and instructions.cpp use Halide's internal interfaces.
#include "generators/backend/lowering.hpp"

#include <bit>
#include <cstddef>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "generators/backend/instructions.hpp"
#include "generators/target.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using namespace Halide::Internal;
using Halide::Bool, Halide::Int, Halide::UInt, Halide::cast, Halide::reinterpret;

Expr dense(const Expr& first, int lanes) {
  return lanes == 1 ? first : Ramp::make(first, 1, lanes);
}

Expr load(const std::string& buffer, Type type, const Expr& first = 0) {
  return Load::make(type, buffer, dense(first, type.lanes()), {}, {}, const_true(type.lanes()), {});
}

Stmt store(const std::string& buffer, const Expr& value, const Expr& first = 0) {
  const int lanes = value.type().lanes();
  return Store::make(buffer, value, dense(first, lanes), {}, const_true(lanes), {});
}

Stmt prefetch(const std::string& buffer, Type type, const Expr& at) {
  const Exprs arguments = {Variable::make(Halide::Handle(), buffer), at, 1, 1};
  return Evaluate::make(Call::make(type, Call::prefetch, arguments, Call::Intrinsic));
}

Stmt loop(const std::string& name, const Expr& count, const Stmt& body) {
  return For::make(name, 0, count, ForType::Serial, Halide::Partition::Never,
                   Halide::DeviceAPI::None, body);
}

// Turns the expression of each Store into statements, so that a marker may branch or loop. A Let is
// bound where it is first used, which leaves the work of a branch inside it.
class Expander : public IRMutator {
 public:
  explicit Expander(const Halide::Target& target) : target_(target) {}

  Stmt mutate(const Stmt& statement) override {
    const TargetScope scope(target_);  // Lowering may run on a thread of its own.
    return IRMutator::mutate(statement);
  }
  using IRMutator::mutate;

 private:
  using IRMutator::visit;
  using Body = std::function<Stmt()>;

  struct Scope {
    std::vector<std::function<Stmt(Stmt)>> steps;  // Each wraps all that follows it.
    std::map<std::string, Expr> bound;
  };

  Stmt scoped(const Body& body) {
    scopes_.emplace_back();
    Stmt result = body();
    for (const auto& step : scopes_.back().steps | std::views::reverse) result = step(result);
    scopes_.pop_back();
    if (scopes_.empty()) lets_.clear();
    return result;
  }

  void emit(const Stmt& statement) {
    scopes_.back().steps.emplace_back(
        [=](const Stmt& rest) { return Block::make(statement, rest); });
  }

  Expr bind(const Expr& value) {
    if (value.as<Variable>() != nullptr || is_const(value)) return value;
    if (const auto* uniform = value.as<Broadcast>())
      return Broadcast::make(bind(uniform->value), uniform->lanes);
    const std::string name = unique_name("value");
    scopes_.back().steps.emplace_back(
        [=](const Stmt& rest) { return LetStmt::make(name, value, rest); });
    return Variable::make(value.type(), name);
  }

  // A buffer on the stack. LLVM keeps it in registers unless a lane is picked at run time.
  std::string local(const Expr& initial) {
    const std::string name = unique_name("local");
    const Type type = initial.type();
    scopes_.back().steps.emplace_back([=](const Stmt& rest) {
      return Allocate::make(name, type.element_of(), Halide::MemoryType::Stack, {type.lanes()},
                            const_true(), rest);
    });
    emit(store(name, initial));
    return name;
  }

  // The branch is laid out, and spills registers, off the hot path.
  void rarely_if_any(const Expr& mask, const Body& body) {
    emit(IfThenElse::make(overloaded("expect", Bool(), {union_of_lanes(mask), const_false()}),
                          scoped(body)));
  }

  // Passes `body` the number of each lane of `mask`, and that lane of each of `values`.
  Stmt each_lane(const Expr& mask, Exprs values, const std::function<Stmt(Expr, Exprs)>& body) {
    const std::string name = unique_name("lane");
    const Expr lane = Variable::make(Int(32), name);
    const Expr chosen = load(local(cast(UInt(8, mask.type().lanes()), mask)), UInt(8), lane) != 0;
    for (Expr& value : values) value = load(local(value), value.type().element_of(), lane);
    return loop(name, mask.type().lanes(), IfThenElse::make(chosen, body(lane, values)));
  }

  Exprs operands_of(Exprs arguments) {
    for (Expr& argument : arguments) argument = bind(mutate(argument));
    return arguments;
  }

  Expr expand_branch(const Call* call) {
    const Expr any = union_of_lanes(bind(mutate(call->args[0])));
    const std::string result = local(make_zero(call->type));
    const auto side = [&](int at) {
      return scoped([&] { return store(result, mutate(call->args[at])); });
    };
    emit(IfThenElse::make(any, side(1), side(2)));
    return load(result, call->type);
  }

  // `libm` is empty if the rare lanes have an expression.
  Expr expand_patch(const Call* call, const std::string& libm) {
    const Expr mask = bind(mutate(call->args[0]));
    const Expr usual = bind(mutate(call->args[1]));
    const std::string result = local(usual);
    rarely_if_any(mask, [&] {
      if (libm.empty()) return store(result, Select::make(mask, mutate(call->args[2]), usual));
      const std::string patched = local(usual);
      const auto patch = [&](const Expr& lane, const Exprs& arguments) {
        const Type type = call->type.element_of();
        return store(patched, Call::make(type, libm, arguments, Call::PureExtern), lane);
      };
      emit(each_lane(mask, operands_of({call->args.begin() + 2, call->args.end()}), patch));
      return store(result, load(patched, call->type));
    });
    return load(result, call->type);
  }

  Expr expand_power(const Exprs& operands) {
    const Expr& base = operands[0];
    const Expr& exponent = operands[1];
    const Type type = base.type();
    const Type scalar = type.element_of();
    const std::string power = local(make_one(type));
    const std::string square = local(least_lanes(base));
    const std::string name = unique_name("bit");
    const Expr zeros = overloaded("ctlz", scalar, {union_of_lanes(exponent), const_false()});
    const Expr is_set =
        (exponent & (make_one(scalar) << cast(scalar, Variable::make(Int(32), name)))) != 0;
    const Expr product = load(power, type);
    const Expr factor = load(square, least_lanes(base).type());
    emit(loop(name, type.bits() - cast<int>(zeros),
              Block::make(store(power, Select::make(is_set, product * factor, product)),
                          store(square, factor * factor))));
    return product;
  }

  // The operands are the value, whether it is faulty, the Fault's address, and then its fields.
  Expr expand_report(const Exprs& operands) {
    static_assert(offsetof(Fault, instruction) == 0 && sizeof(Fault) == 3 * sizeof(int64_t));
    const auto record = [](const Expr& /*lane*/, const Exprs& fields) {
      const auto set = [&](int at) { return store("report", cast<int64_t>(fields[at + 1]), at); };
      const Stmt if_empty =
          IfThenElse::make(load("report", Int(64)) < 0, Block::make({set(0), set(1), set(2)}));
      return LetStmt::make("report", reinterpret<void*>(fields[0]), if_empty);
    };
    const Expr faulty = bind(operands[1] && live_lanes_);
    const Exprs fields(operands.begin() + 2, operands.end());
    rarely_if_any(faulty, [&] { return each_lane(faulty, fields, record); });
    return operands[0];
  }

  Expr displaced_load(const Call* call) const {
    return load_beyond(resolved(call->args[0]), least_lanes(resolved(call->args[1])));
  }

  Expr expand_prefetch(const Call* call) {
    const Expr later = displaced_load(call);
    if (const auto* ramp = later.as<Load>()->index.as<Ramp>()) {
      const Type type = later.type().element_of();
      const Expr first = bind(mutate(ramp->base));
      for (int at = 0; at < ramp->lanes; at += static_cast<int>(kLineBytes) / type.bytes()) {
        emit(prefetch(later.as<Load>()->name, type, first + at));
      }
    }
    return mutate(call->args[2]);
  }

  const Expr& resolved(const Expr& value) const {
    const auto* const name = value.as<Variable>();
    return name != nullptr && lets_.contains(name->name) ? lets_.at(name->name) : value;
  }

  Expr visit(const Call* call) override {
    const std::string& name = call->name;
    if (is_instruction(name, call->type)) return expand_instruction(name, operands_of(call->args));
    if (name == "convert") return cast(call->type, mutate(call->args[0]));
    if (name == "displaced") return mutate(displaced_load(call));
    if (name == "branch_if_any") return expand_branch(call);
    if (name.starts_with("patch_rare_lanes."))
      return expand_patch(call, name.substr(name.find('.') + 1));
    if (name == "power_by_squaring") return expand_power(operands_of(call->args));
    if (name == "report_fault") return expand_report(operands_of(call->args));
    return name == "with_prefetch" ? expand_prefetch(call) : IRMutator::visit(call);
  }

  Expr visit(const Add* op) override { return with_shared_product(IRMutator::visit(op)); }

  Expr visit(const Shuffle* op) override {
    Expr merged = merged_shuffle(op, [&](const Expr& value) { return resolved(value); });
    if (merged.defined()) return merged;
    // LLVM knows a zip of two vectors at any width.
    if (scopes_.empty() || op->is_concat() || op->vectors.size() == 2) return IRMutator::visit(op);
    return shuffle_by_registers(operands_of(op->vectors), op->indices);
  }

  void defer(const std::string& name, const Expr& value) {
    lets_[name] = value;
    for (Scope& scope : scopes_) scope.bound.erase(name);
  }

  Expr visit(const Let* let) override {
    if (scopes_.empty()) return IRMutator::visit(let);
    defer(let->name, let->value);
    return mutate(let->body);
  }

  Expr visit(const Variable* variable) override {
    if (!lets_.contains(variable->name)) return variable;
    for (const Scope& scope : scopes_) {
      if (scope.bound.contains(variable->name)) return scope.bound.at(variable->name);
    }
    const Expr value = bind(mutate(lets_[variable->name]));
    return scopes_.back().bound[variable->name] = value;
  }

  Stmt visit(const LetStmt* let) override {
    Stmt last = let;
    while (const auto* inner = last.as<LetStmt>()) last = inner->body;
    if (last.as<Store>() == nullptr) {
      const Stmt body = mutate(let->body);
      return scoped([&] { return LetStmt::make(let->name, mutate(let->value), body); });
    }
    for (; let != nullptr; let = let->body.as<LetStmt>()) defer(let->name, let->value);
    return mutate(last);
  }

  // The lanes beyond a row's end load as zero, since a branch must not depend on undefined ones.
  // A Func on the stack has room for a whole vector, and stays in registers if it is always loaded
  // and stored whole. Needs: TailStrategy::PredicateLoads that also masks a report of faults.
  Expr visit(const Load* op) override {
    if (is_const_one(op->predicate)) return IRMutator::visit(op);
    const Expr live = bind(mutate(op->predicate));
    const Expr mask = op->param.defined() ? live : const_true(op->type.lanes());
    return Select::make(live,
                        Load::make(op->type, op->name, mutate(op->index), op->image, op->param,
                                   mask, op->alignment),
                        make_zero(op->type));
  }

  Stmt visit(const Store* op) override {
    return scoped([&] {
      live_lanes_ = bind(mutate(op->predicate));
      const Expr index = mutate(op->index);
      const Expr value = mutate(op->value);
      const Expr mask = op->param.defined() ? live_lanes_ : const_true(value.type().lanes());
      return Store::make(op->name, value, index, op->param, mask, op->alignment);
    });
  }

  Halide::Target target_;
  std::vector<Scope> scopes_;
  std::map<std::string, Expr> lets_;  // Those of the current Store, bound or not.
  Expr live_lanes_;                   // Of the current Store.
};

Expr argument(const std::string& name) { return Variable::make(Int(64), "kernel." + name); }

// Answers what a lowered body asks of its buffers from the arguments of a Kernel.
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
               {"fault", reinterpret<void*>(cast<uint64_t>(argument("fault")))}};
  }

  Stmt rebind(const Stmt& body) {
    Stmt result = mutate(body);
    for (const int at : fields_) {
      const Expr value = Load::make(Int(64), "kernel.operands", at, {}, {}, const_true(), {});
      result = LetStmt::make("kernel." + std::to_string(at), value, result);
    }
    if (wide_values_ < kManyValues) return result;
    // Spilled vectors straddle cache lines unless LLVM aligns the frame, which it does only for an
    // object that it knows of before it allocates registers. The prefetch keeps this one alive.
    result = Block::make(prefetch("aligned", UInt(8), 0), result);
    return Allocate::make("aligned", UInt(8), Halide::MemoryType::Stack, {64}, const_true(),
                          result);
  }

 private:
  using IRMutator::visit;
  static constexpr int kManyValues = 24;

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
    if (call->name != Call::buffer_get_stride) return {};
    const Expr bytes =
        field(operand, is_row ? offsetof(Operand, row_stride) : offsetof(Operand, column_stride));
    return bytes >> std::countr_zero<unsigned>(buffer.type.bytes());
  }

  Expr visit(const Call* call) override {
    if (call->name.starts_with("halide_"))
      fail(ErrorKind::Unsupported, "a kernel has no Halide runtime for ", call->name);
    const Expr value = answer(call);
    if (!value.defined()) return IRMutator::visit(call);
    return call->type.is_handle() ? reinterpret(call->type, cast<uint64_t>(value))
                                  : cast(call->type, value);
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
    wide_values_ += let->value.type().bits() * let->value.type().lanes() >= 256 ? 1 : 0;
    return IRMutator::visit(let);
  }

  std::map<std::string, std::pair<Halide::Argument, int>> buffers_;  // With their places.

  std::map<std::string, Expr> values_;   // Of the scalar arguments.
  std::map<std::string, Expr> answers_;  // By the names that the body gives them.
  std::set<int> fields_;                 // The int64s of the operands that are read.
  int wide_values_ = 0;
};

}  // namespace

void expand_markers_in(Halide::Pipeline& pipeline, const Halide::Target& target) {
  pipeline.add_custom_lowering_pass(new Expander(target));
}

void append_kernel(Halide::Module& module, const std::string& symbol,
                   const Halide::Module& pipeline) {
  const LoweredFunc& function = pipeline.functions().back();
  std::vector<Halide::Argument> signature;
  for (const std::string name : {"operands", "rows", "columns", "fault"}) {
    signature.emplace_back("kernel." + name, Halide::Argument::InputScalar,
                           name == "operands" ? Halide::Handle() : Int(64), 0,
                           Halide::ArgumentEstimates{});
  }
  // Halide's loader insists on the wrapper that takes an array of arguments.
  const bool loaded = module.target().has_feature(Halide::Target::JIT);
  module.append(
      LoweredFunc(symbol, signature, Rebinder(function.args).rebind(function.body),
                  loaded ? Halide::LinkageType::ExternalPlusArgv : Halide::LinkageType::External,
                  Halide::NameMangling::C));
}

LoadedKernel load_kernel(const Halide::Module& module) {
  const auto code = std::make_shared<JITModule>(module, module.functions().back());
  return {reinterpret_cast<Kernel>(code->main_function()), code};
}

}  // namespace halcast::gen
