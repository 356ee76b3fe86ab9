// The markers, and the lowering pass that expands them. Besides this file, only compile.cpp uses
// Halide's internal interfaces.
#include "generators/markers.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>

#include "generators/target.hpp"
#include "runtime/kernel.hpp"

namespace halcast::gen {
namespace {

using namespace Halide::Internal;
using Halide::Bool;
using Halide::cast;
using Halide::Float;
using Halide::Int;
using Halide::reinterpret;
using Halide::UInt;

Expr marker(const std::string& name, Type type, const Exprs& arguments) {
  return Call::make(type, name, arguments, Call::PureExtern);
}

// Halide splits an extern call into one for each lane, and LLVM does not always put them together
// again. This node is an extern call to every visitor but the code generator, which it drives.
struct VectorCall : Call {
  // Names the members that the code generator offers to its own back ends.
  struct Access : CodeGen_LLVM {
    using CodeGen_LLVM::call_intrin, CodeGen_LLVM::codegen, CodeGen_LLVM::value;
    using CodeGen_LLVM::llvm_type_of;
  };

  static Expr make(const std::string& name, Type type, Exprs arguments) {
    auto* const node = new VectorCall;  // Expr counts the references.
    node->type = type;
    node->name = "llvm." + name;
    node->args = std::move(arguments);
    node->call_type = Extern;
    node->value_index = 0;
    return node;
  }

  void accept(IRVisitor* visitor) const override {
    using Base = CodeGen_LLVM;
    auto* const generator = dynamic_cast<Base*>(visitor);
    if (generator == nullptr) return Call::accept(visitor);
    llvm::Value* (Base::* const evaluate)(const Expr&) = &Access::codegen;
    llvm::Type* (Base::* const translate)(const Type&) const = &Access::llvm_type_of;
    llvm::Value* (Base::* const call)(const llvm::Type*, int, const std::string&,
                                      std::vector<llvm::Value*>, bool, bool) = &Access::call_intrin;
    std::vector<llvm::Value*> values;
    for (const Expr& argument : args) values.push_back((generator->*evaluate)(argument));
    generator->*(&Access::value) = (generator->*call)((generator->*translate)(type), type.lanes(), name, std::move(values), false, false);
  }

  Expr mutate_expr(IRMutator* /*mutator*/) const override { return this; }
};

// An intrinsic whose name ends in the type of its first operand, as "fma.v8f32" does.
Expr overloaded(const std::string& name, Type result, const Exprs& operands) {
  const Type type = operands[0].type();
  const std::string lanes = type.is_vector() ? "v" + std::to_string(type.lanes()) : "";
  return VectorCall::make(name + "." + lanes + (type.is_float() ? "f" : "i") + std::to_string(type.bits()), result, operands);
}

// One lane of a vector whose lanes are all the same, or else the vector.
Expr least_lanes(const Expr& a) { return a.as<Broadcast>() != nullptr ? a.as<Broadcast>()->value : a; }

Expr union_of_lanes(const Expr& vector) {
  const Expr a = least_lanes(vector);
  return a.type().is_scalar() ? a : overloaded("vector.reduce.or", a.type().element_of(), {a});
}

Expr dense(const Expr& first, int lanes) { return lanes == 1 ? first : Ramp::make(first, 1, lanes); }
int register_lanes(Type type) { return register_bytes() / type.bytes(); }

Expr load(const std::string& buffer, Type type, const Expr& first = 0) {
  return Load::make(type, buffer, dense(first, type.lanes()), {}, {}, const_true(type.lanes()), {});
}

Stmt store(const std::string& buffer, const Expr& value, const Expr& first = 0) {
  const int lanes = value.type().lanes();
  return Store::make(buffer, value, dense(first, lanes), {}, const_true(lanes), {});
}

Stmt loop(const std::string& name, const Expr& count, const Stmt& body) {
  return For::make(name, 0, count, ForType::Serial, Halide::Partition::Never, Halide::DeviceAPI::None, body);
}

// Applies `function` to pieces of exactly `lanes` lanes, as a CPU's own intrinsics need.
Expr in_pieces(int lanes, const Exprs& operands, const std::function<Expr(Exprs)>& function) {
  const int total = operands[0].type().lanes();
  Exprs results;
  for (int first = 0; first < total; first += lanes) {
    Exprs piece;
    for (const Expr& a : operands) {
      piece.push_back(total < lanes ? Shuffle::make_concat(Exprs(lanes / total, a)) : total == lanes ? a : Shuffle::make_slice(a, first, 1, lanes));
    }
    results.push_back(function(piece));
  }
  return total < lanes ? Shuffle::make_slice(results[0], 0, 1, total) : Shuffle::make_concat(results);
}

constexpr int kCurrentRounding = 4;  // Where an AVX-512 intrinsic could name a rounding mode.

std::string x86_suffix(Type type) {
  return (type.bits() == 64 ? ".pd." : ".ps.") + std::to_string(8 * register_bytes());
}

Expr expand_avx512(const std::string& name, const Exprs& operands) {
  const int lanes = register_lanes(operands[0].type());
  return in_pieces(lanes, operands, [&](Exprs piece) {
    // A mantissa in [3/4, 3/2), and NaN for a negative number.
    if (name == "getmant") piece.emplace_back(0b1111);
    piece.insert(piece.end(), {piece[0], UInt(lanes).max(), kCurrentRounding});
    return VectorCall::make("x86.avx512.mask." + name + x86_suffix(piece[0].type()), piece[0].type(), piece);
  });
}

// LLVM often misses the instruction in a comparison and a choice.
Expr expand_extreme(const std::string& name, const Expr& a, const Expr& b) {
  const int lanes = register_lanes(a.type());
  if (register_bytes() == 16 || a.type().lanes() < lanes) {
    return Select::make(Halide::strict_float(name == "min" ? a < b : b < a), a, b);
  }
  return in_pieces(lanes, {a, b}, [&](Exprs piece) {
    const bool wide = target_isa() == Isa::Avx512;
    if (wide) piece.emplace_back(kCurrentRounding);
    return VectorCall::make((wide ? "x86.avx512." : "x86.avx.") + name + x86_suffix(a.type()), piece[0].type(), piece);
  });
}

Expr expand_widening(const Expr& bits) {
  if (target_isa() == Isa::Neon) {
    return in_pieces(4, {bits}, [](Exprs piece) { return VectorCall::make("aarch64.neon.vcvthf2fp", Float(32, 4), std::move(piece)); });
  }
  // Without the fence, LLVM rounds to an integer before it widens, and so lane by lane.
  return in_pieces(std::max(bits.type().lanes(), 4), {bits}, [](const Exprs& piece) {
    const int lanes = piece[0].type().lanes();
    const Expr wide = Cast::make(Float(32, lanes), reinterpret(Float(16, lanes), piece[0]));
    return overloaded("arithmetic.fence", wide.type(), {wide});
  });
}

Expr expand_narrowing(const Expr& x) {
  const Type bits = UInt(16, register_lanes(x.type()));
  return in_pieces(bits.lanes(), {x}, [&](const Exprs& piece) {
    constexpr int kToNearest = 0;
    if (bits.lanes() == 4) return VectorCall::make("aarch64.neon.vcvtfp2hf", bits, piece);
    if (bits.lanes() == 8) return VectorCall::make("x86.vcvtps2ph.256", bits, {piece[0], kToNearest});
    return VectorCall::make("x86.avx512.mask.vcvtps2ph.512", bits, {piece[0], kToNearest, make_zero(bits), UInt(16).max()});
  });
}

// Halide's is true for NaN on x86. LLVM merges the two tests if they are a register wide.
// Needs: that fixed.
Expr expand_less_or_equal(const Exprs& operands) {
  const Type type = operands[0].type();
  return in_pieces(std::min(type.lanes(), register_lanes(type)), operands, [](const Exprs& x) {
    return Halide::strict_float(x[0] < x[1] || x[0] == x[1]);
  });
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
    for (auto step = scopes_.back().steps.rbegin(); step != scopes_.back().steps.rend(); ++step) result = (*step)(result);
    scopes_.pop_back();
    if (scopes_.empty()) lets_.clear();
    return result;
  }

  void emit(const Stmt& statement) {
    scopes_.back().steps.emplace_back([=](const Stmt& rest) { return Block::make(statement, rest); });
  }

  Expr bind(const Expr& value) {
    if (value.as<Variable>() != nullptr || is_const(value)) return value;
    if (const auto* uniform = value.as<Broadcast>()) return Broadcast::make(bind(uniform->value), uniform->lanes);
    const std::string name = unique_name("value");
    scopes_.back().steps.emplace_back([=](const Stmt& rest) { return LetStmt::make(name, value, rest); });
    return Variable::make(value.type(), name);
  }

  // A buffer on the stack. LLVM keeps it in registers unless a lane is picked at run time.
  std::string local(const Expr& initial) {
    const std::string name = unique_name("local");
    const Type type = initial.type();
    scopes_.back().steps.emplace_back([=](const Stmt& rest) {
      return Allocate::make(name, type.element_of(), Halide::MemoryType::Stack, {type.lanes()}, const_true(), rest);
    });
    emit(store(name, initial));
    return name;
  }

  // The branch is laid out, and spills registers, off the hot path.
  void rarely_if_any(const Expr& mask, const Body& body) {
    emit(IfThenElse::make(overloaded("expect", Bool(), {union_of_lanes(mask), const_false()}), scoped(body)));
  }

  // Passes `body` the number of each lane of `mask`, and that lane of each of `values`.
  Stmt each_lane(const Expr& mask, Exprs values, const std::function<Stmt(Expr, Exprs)>& body) {
    const std::string name = unique_name("lane");
    const Expr lane = Variable::make(Int(32), name);
    const Expr chosen = load(local(cast(UInt(8, mask.type().lanes()), mask)), UInt(8), lane) != 0;
    for (Expr& value : values) value = load(local(value), value.type().element_of(), lane);
    return loop(name, mask.type().lanes(), IfThenElse::make(chosen, body(lane, values)));
  }

  Exprs operands_of(const Call* call, size_t first = 0) {
    Exprs operands;
    for (size_t at = first; at < call->args.size(); ++at) operands.push_back(bind(mutate(call->args[at])));
    return operands;
  }

  Expr expand_branch(const Call* call) {
    const Expr any = union_of_lanes(bind(mutate(call->args[0])));
    const std::string result = local(make_zero(call->type));
    const auto side = [&](int at) { return scoped([&] { return store(result, mutate(call->args[at])); }); };
    emit(IfThenElse::make(any, side(1), side(2)));
    return load(result, call->type);
  }

  Expr expand_patch(const Call* call, const std::string& libm) {
    const Expr mask = bind(mutate(call->args[0]));
    const Expr usual = bind(mutate(call->args[1]));
    const std::string result = local(usual);
    rarely_if_any(mask, [&] {
      if (libm.empty()) return store(result, Select::make(mask, mutate(call->args[2]), usual));
      const std::string patched = local(usual);
      emit(each_lane(mask, operands_of(call, 2), [&](const Expr& lane, const Exprs& arguments) {
        return store(patched, Call::make(call->type.element_of(), libm, arguments, Call::Extern), lane);
      }));
      return store(result, load(patched, call->type));
    });
    return load(result, call->type);
  }

  Expr expand_power(const Expr& base, const Expr& exponent) {
    const Type type = base.type();
    const Type scalar = type.element_of();
    const std::string power = local(make_one(type));
    const std::string square = local(least_lanes(base));
    const std::string name = unique_name("bit");
    const Expr zeros = overloaded("ctlz", scalar, {union_of_lanes(exponent), const_false()});
    const Expr is_set = (exponent & (make_one(scalar) << cast(scalar, Variable::make(Int(32), name)))) != 0;
    const Expr product = load(power, type);
    const Expr factor = load(square, least_lanes(base).type());
    emit(loop(name, type.bits() - cast<int>(zeros),
              Block::make(store(power, Select::make(is_set, product * factor, product)), store(square, factor * factor))));
    return product;
  }

  Expr expand_report(const Exprs& operands) {
    const Expr faulty = bind(operands[1] && live_lanes_);
    rarely_if_any(faulty, [&] {
      return each_lane(faulty, {operands.begin() + 2, operands.end()}, [](const Expr& /*lane*/, const Exprs& fields) {
        static_assert(offsetof(Fault, instruction) == 0 && sizeof(Fault) == 3 * sizeof(int64_t));
        std::vector<Stmt> stores;
        for (int at = 0; at < 3; ++at) stores.push_back(store("report", cast<int64_t>(fields[at + 1]), at));
        return LetStmt::make("report", reinterpret<void*>(fields[0]), IfThenElse::make(load("report", Int(64)) < 0, Block::make(stores)));
      });
    });
    return operands[0];
  }

  Expr expand_prefetch(const Call* call) {
    const auto* const element = resolved(call->args[1]).as<Load>();
    if (const auto* ramp = element != nullptr ? resolved(element->index).as<Ramp>() : nullptr) {
      const Type type = element->type.element_of();
      const Expr first = bind(mutate(ramp->base));
      for (int at = 0; at < ramp->lanes; at += static_cast<int>(kLineBytes) / type.bytes()) {
        const Exprs arguments = {Variable::make(Halide::Handle(), element->name), first + at, 1, 1};
        emit(Evaluate::make(Call::make(type, Call::prefetch, arguments, Call::Intrinsic)));
      }
    }
    return mutate(call->args[0]);
  }

  const Expr& resolved(const Expr& value) const {
    const auto* const name = value.as<Variable>();
    return name != nullptr && lets_.contains(name->name) ? lets_.at(name->name) : value;
  }

  Expr visit(const Call* call) override {
    const std::string& name = call->name;
    const std::string kind = name.substr(0, name.find('.'));
    const std::string detail = name.substr(name.find('.') + 1);
    if (kind == "branch_if_any") return expand_branch(call);
    if (kind == "patch_rare_lanes") return expand_patch(call, detail);
    if (kind == "report_fault") return expand_report(operands_of(call));
    if (kind == "with_prefetch") return expand_prefetch(call);
    if (kind == "convert" || kind == "long_coordinate") return cast(call->type, mutate(call->args[0]));
    if (kind == "llvm_intrinsic") return overloaded(detail, call->type, operands_of(call));
    if (kind == "avx512_intrinsic") return expand_avx512(detail, operands_of(call));
    if (kind == "widen_float16") return expand_widening(operands_of(call)[0]);
    if (kind == "narrow_float16") return expand_narrowing(operands_of(call)[0]);
    if (call->is_intrinsic(Call::strict_le)) return expand_less_or_equal(operands_of(call));
    if (kind == "extreme" || kind == "power_by_squaring") {
      const Exprs x = operands_of(call);
      return kind == "extreme" ? expand_extreme(detail, x[0], x[1]) : expand_power(x[0], x[1]);
    }
    // Halide makes a call for each lane of these. Needs: that they become LLVM's intrinsics.
    static const std::map<std::string, std::string> kWhole = {{"abs", "fabs"}, {"ceil", "ceil"}, {"floor", "floor"}, {"round", "roundeven"}, {"sqrt", "sqrt"}, {"trunc", "trunc"}};
    const auto whole = kWhole.find(name.substr(0, name.find("_f")));
    if (whole == kWhole.end() || !call->type.is_float()) return IRMutator::visit(call);
    return overloaded(whole->second, call->type, operands_of(call));
  }

  Expr visit(const Cast* op) override {
    const auto* const call = resolved(op->value).as<Call>();
    if (call == nullptr || call->name != "long_coordinate") return IRMutator::visit(op);
    return cast(op->type, mutate(call->args[0]));
  }

  // LLVM lowers shuffles best a register at a time. Needs: that it does so for wide ones.
  Expr by_registers(const Shuffle* op) {
    const int lanes = register_lanes(op->type);
    if (scopes_.empty() || op->is_concat() || op->vectors.size() == 2 || op->type.lanes() % lanes != 0) return IRMutator::visit(op);
    Exprs sources;
    for (const Expr& part : op->vectors) sources.push_back(bind(mutate(part)));
    Exprs registers;
    for (auto first = op->indices.begin(); first != op->indices.end(); first += lanes) {
      registers.push_back(Shuffle::make(sources, {first, first + lanes}));
    }
    return Shuffle::make_concat(registers);
  }

  // The element of a Func on the stack that a lane of nested shuffles comes from, if it is constant.
  std::optional<int64_t> origin_of(const Expr& vector, int lane, std::string& buffer) const {
    if (const auto* shuffle = resolved(vector).as<Shuffle>()) {
      lane = shuffle->indices[lane];
      for (const Expr& part : shuffle->vectors) {
        if (lane < part.type().lanes()) return origin_of(part, lane, buffer);
        lane -= part.type().lanes();
      }
    }
    const auto* const source = resolved(vector).as<Load>();
    if (source == nullptr || source->param.defined() || (!buffer.empty() && buffer != source->name)) return std::nullopt;
    buffer = source->name;
    return as_const_int(simplify(extract_lane(source->index, lane)));
  }

  // Halide makes a zip of two registers from shuffles of their halves, which LLVM does not merge.
  // Needs: that Halide merges them.
  Expr visit(const Shuffle* op) override {
    const int lanes = op->type.lanes();
    std::string buffer;
    std::vector<int64_t> firsts;
    std::vector<int> picks;
    for (int lane = 0; lane < lanes; ++lane) {
      const std::optional<int64_t> origin = origin_of(op, lane, buffer);
      if (!origin) return by_registers(op);
      const int64_t first = *origin / lanes * lanes;
      if (std::ranges::count(firsts, first) == 0) firsts.push_back(first);
      picks.push_back(static_cast<int>((std::ranges::find(firsts, first) - firsts.begin()) * lanes + *origin - first));
    }
    Exprs registers;
    for (const int64_t first : firsts) registers.push_back(load(buffer, op->type, static_cast<int>(first)));
    return Shuffle::make(registers, picks);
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
    return Select::make(live, Load::make(op->type, op->name, mutate(op->index), op->image, op->param, mask, op->alignment), make_zero(op->type));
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

}  // namespace

void expand_markers_in(Halide::Pipeline& pipeline, const Halide::Target& target) { pipeline.add_custom_lowering_pass(new Expander(target)); }

Expr convert(Type type, const Expr& a) {
  if (a.type() == type) return a;
  return type.is_bool() ? a != 0 : marker("convert", type, {a});
}

Expr llvm_intrinsic(const std::string& name, const Exprs& operands) {
  return marker("llvm_intrinsic." + name, operands[0].type(), operands);
}

Expr avx512_intrinsic(const std::string& name, const Exprs& operands) {
  return marker("avx512_intrinsic." + name, operands[0].type(), operands);
}

Expr first_if_less(const Expr& a, const Expr& b) { return marker("extreme.min", a.type(), {a, b}); }
Expr first_if_greater(const Expr& a, const Expr& b) { return marker("extreme.max", a.type(), {a, b}); }

Expr widen_float16_natively(const Expr& bits) { return marker("widen_float16", Float(32), {bits}); }
Expr narrow_float16_natively(const Expr& x) { return marker("narrow_float16", UInt(16), {x}); }

Expr branch_if_any(const Expr& mask, const Expr& general, const Expr& special) {
  return marker("branch_if_any", general.type(), {mask, general, special});
}

Expr patch_rare_lanes(const Expr& mask, const Expr& usual, const Expr& rare) {
  return marker("patch_rare_lanes.", usual.type(), {mask, usual, rare});
}

Expr patch_with_libm(const Expr& mask, const Expr& usual, const std::string& function, const Exprs& arguments) {
  Exprs all = {mask, usual};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return marker("patch_rare_lanes." + function + (usual.type().bits() == 32 ? "f" : ""), usual.type(), all);
}

Expr power_by_squaring(const Expr& base, const Expr& exponent) {
  return marker("power_by_squaring", base.type(), {base, exponent});
}

Expr report_fault(const Expr& value, const Expr& address, const Check& check) {
  return marker("report_fault", value.type(), {value, check.faulty, reinterpret<uint64_t>(address), check.instruction, check.first, check.second});
}

Expr with_prefetch(const Expr& value, const Expr& element) { return marker("with_prefetch", value.type(), {value, element}); }

Expr long_coordinate(const Expr& offset) { return marker("long_coordinate", Int(32), {offset}); }

}  // namespace halcast::gen
