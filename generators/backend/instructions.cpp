// Only this file and lowering.cpp use Halide's internal interfaces.
#include "generators/backend/instructions.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "generators/target.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using namespace Halide::Internal;
using Halide::Float, Halide::UInt, Halide::reinterpret;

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
    generator->*(&Access::value) = (generator->*call)((generator->*translate)(type), type.lanes(),
                                                      name, std::move(values), false, false);
  }

  Expr mutate_expr(IRMutator* /*mutator*/) const override { return this; }
};

int register_lanes(Type type) { return register_bytes() / type.bytes(); }

// Applies `function` to pieces of exactly `lanes` lanes, as a CPU's own intrinsics need.
Expr in_pieces(int lanes, const Exprs& operands, const std::function<Expr(Exprs)>& function) {
  const int total = operands[0].type().lanes();
  Exprs results;
  for (int first = 0; first < total; first += lanes) {
    Exprs piece;
    for (const Expr& a : operands) {
      piece.push_back(total < lanes    ? Shuffle::make_concat(Exprs(lanes / total, a))
                      : total == lanes ? a
                                       : Shuffle::make_slice(a, first, 1, lanes));
    }
    results.push_back(function(piece));
  }
  return total < lanes ? Shuffle::make_slice(results[0], 0, 1, total)
                       : Shuffle::make_concat(results);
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
    return VectorCall::make("x86.avx512.mask." + name + x86_suffix(piece[0].type()),
                            piece[0].type(), piece);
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
    return VectorCall::make((wide ? "x86.avx512." : "x86.avx.") + name + x86_suffix(a.type()),
                            piece[0].type(), piece);
  });
}

Expr expand_widening(const Expr& bits) {
  if (target_isa() == Isa::Neon) {
    return in_pieces(4, {bits}, [](Exprs piece) {
      return VectorCall::make("aarch64.neon.vcvthf2fp", Float(32, 4), std::move(piece));
    });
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
    if (bits.lanes() == 8)
      return VectorCall::make("x86.vcvtps2ph.256", bits, {piece[0], kToNearest});
    return VectorCall::make("x86.avx512.mask.vcvtps2ph.512", bits,
                            {piece[0], kToNearest, make_zero(bits), UInt(16).max()});
  });
}

// Halide's is true for NaN on x86. LLVM merges the two tests if they are a register wide.
// Needs: a strict <= that is false for NaN.
Expr expand_less_or_equal(const Exprs& operands) {
  const Type type = operands[0].type();
  return in_pieces(std::min(type.lanes(), register_lanes(type)), operands, [](const Exprs& x) {
    return Halide::strict_float(x[0] < x[1] || x[0] == x[1]);
  });
}

// Halide makes a call for each lane of these, under names such as "floor_f32". Needs: that they
// become LLVM's intrinsics.
std::optional<std::string> llvm_name_of(const std::string& function) {
  static const std::map<std::string, std::string> kNames = {
      {"abs", "fabs"},        {"ceil", "ceil"}, {"floor", "floor"},
      {"round", "roundeven"}, {"sqrt", "sqrt"}, {"trunc", "trunc"}};
  const bool has_suffix = function.ends_with("_f32") || function.ends_with("_f64");
  const auto found = kNames.find(function.substr(0, function.size() - (has_suffix ? 4 : 0)));
  return found == kNames.end() ? std::nullopt : std::optional(found->second);
}

// The element of `buffer` that a lane comes from, if it is constant. The first call sets `buffer`.
std::optional<int64_t> origin_of(const Expr& vector, int lane, std::string& buffer,
                                 const std::function<Expr(const Expr&)>& resolve) {
  const Expr value = resolve(vector);
  if (const auto* shuffle = value.as<Shuffle>()) {
    lane = shuffle->indices[lane];
    for (const Expr& part : shuffle->vectors) {
      if (lane < part.type().lanes()) return origin_of(part, lane, buffer, resolve);
      lane -= part.type().lanes();
    }
  }
  const auto* const load = value.as<Load>();
  if (load == nullptr || load->param.defined() || (!buffer.empty() && buffer != load->name))
    return std::nullopt;
  buffer = load->name;
  return as_const_int(simplify(extract_lane(load->index, lane)));
}

}  // namespace

Expr marker(const std::string& name, Type type, const Exprs& arguments) {
  return Call::make(type, name, arguments, Call::PureExtern);
}

bool is_instruction(const std::string& name, Type type) {
  return name.starts_with("instruction.") || name == "strict_le" ||
         (type.is_float() && llvm_name_of(name));
}

Expr expand_instruction(const std::string& name, const Exprs& operands) {
  const std::string last = name.substr(name.rfind('.') + 1);
  if (name.starts_with("instruction.avx512.")) return expand_avx512(last, operands);
  if (name == "instruction.min" || name == "instruction.max")
    return expand_extreme(last, operands[0], operands[1]);
  if (name == "instruction.widen") return expand_widening(operands[0]);
  if (name == "instruction.narrow") return expand_narrowing(operands[0]);
  if (name == "strict_le") return expand_less_or_equal(operands);
  return overloaded(llvm_name_of(name).value_or(last), operands[0].type(), operands);
}

Expr overloaded(const std::string& name, Type result, const Exprs& operands) {
  const Type type = operands[0].type();
  const std::string lanes = type.is_vector() ? "v" + std::to_string(type.lanes()) : "";
  return VectorCall::make(
      name + "." + lanes + (type.is_float() ? "f" : "i") + std::to_string(type.bits()), result,
      operands);
}

Expr least_lanes(const Expr& a) {
  return a.as<Broadcast>() != nullptr ? a.as<Broadcast>()->value : a;
}

Expr union_of_lanes(const Expr& vector) {
  const Expr a = least_lanes(vector);
  return a.type().is_scalar() ? a : overloaded("vector.reduce.or", a.type().element_of(), {a});
}

Expr load_beyond(const Expr& element, const Expr& offset) {
  const auto* const from = element.as<Load>();
  if (from == nullptr) fail(ErrorKind::Unsupported, "only an element of an input can be displaced");
  const auto* const ramp = offset.type().is_scalar() ? from->index.as<Ramp>() : nullptr;
  const Expr index = ramp != nullptr ? Ramp::make(ramp->base + offset,
                                                  Halide::cast<int64_t>(ramp->stride), ramp->lanes)
                                     : from->index + offset;
  return Load::make(from->type, from->name, index, from->image, from->param, from->predicate, {});
}

Expr shuffle_by_registers(const Exprs& sources, const std::vector<int>& picks) {
  const int lanes = register_lanes(sources[0].type());
  if (std::ssize(picks) % lanes != 0) return Shuffle::make(sources, picks);
  Exprs registers;
  for (auto first = picks.begin(); first != picks.end(); first += lanes) {
    registers.push_back(Shuffle::make(sources, {first, first + lanes}));
  }
  return Shuffle::make_concat(registers);
}

Expr merged_shuffle(const Expr& shuffle, const std::function<Expr(const Expr&)>& resolve) {
  const int lanes = shuffle.type().lanes();
  std::string buffer;
  std::vector<int> firsts;  // Of the vectors that are loaded.
  std::vector<int> picks;
  for (int lane = 0; lane < lanes; ++lane) {
    const std::optional<int64_t> origin = origin_of(shuffle, lane, buffer, resolve);
    if (!origin) return {};
    const auto first = static_cast<int>(*origin / lanes * lanes);
    if (std::ranges::count(firsts, first) == 0) firsts.push_back(first);
    picks.push_back(static_cast<int>((std::ranges::find(firsts, first) - firsts.begin()) * lanes +
                                     *origin - first));
  }
  Exprs vectors;
  for (const int first : firsts) {
    vectors.push_back(Load::make(shuffle.type(), buffer, Ramp::make(first, 1, lanes), {}, {},
                                 const_true(lanes), {}));
  }
  return Shuffle::make(vectors, picks);
}

Expr with_shared_product(const Expr& sum) {
  const auto* const product = sum.as<Add>()->a.as<Mul>();
  const auto* const wide = product != nullptr ? product->a.as<Cast>() : nullptr;
  const auto* const place =
      wide != nullptr && sum.type() == Halide::Int(64) ? wide->value.as<Add>() : nullptr;
  if (place == nullptr || place->type != Halide::Int(32) || !is_const(place->b)) return sum;
  return (Halide::cast<int64_t>(place->a) * product->b + sum.as<Add>()->b) +
         Halide::cast<int64_t>(place->b) * product->b;
}

}  // namespace halcast::gen
