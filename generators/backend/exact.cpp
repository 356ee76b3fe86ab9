#include "generators/exact.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "generators/backend/builder.hpp"

namespace halcast::gen {
namespace {

using Exprs = std::vector<Expr>;
using Intrinsic = ir::Call::IntrinsicOp;

Builder& builder() { return Builder::current(); }

Exprs exprs_of(const Values& values) {
  Exprs exprs;
  for (const Value& value : values) exprs.push_back(builder().expr_of(value));
  return exprs;
}

// Two operands of one dtype.
struct Pair {
  Pair(Value first, Value second) : values{first, second}, lanes(Builder::unify(values)) {}

  DType dtype() const { return values[0].dtype(); }
  Expr expr(int operand) const { return builder().expr_of(values[operand], lanes); }

  Value call(Intrinsic op, DType result) const {
    const Exprs arguments = {expr(0), expr(1)};
    return builder().bind_pure(
        result, ir::Call::make(type_of(result, lanes), op, arguments, ir::Call::PureIntrinsic),
        values);
  }

  template <typename Node>
  Value node(DType result) const {
    return builder().bind_pure(result, Node::make(expr(0), expr(1)), values);
  }

  Pair unsigned_bits() const { return {as_unsigned(values[0]), as_unsigned(values[1])}; }

  Values values;
  int lanes;
};

// Signed overflow is undefined in Halide, so integers are computed unsigned.
template <typename Node>
Value arithmetic(Intrinsic strict, const Pair& pair) {
  if (is_float(pair.dtype())) return pair.call(strict, pair.dtype());
  const Pair bits = pair.unsigned_bits();
  return bit_cast(pair.dtype(), bits.node<Node>(bits.dtype()));
}

template <typename Node>
Value comparison(Intrinsic strict, const Pair& pair) {
  return is_float(pair.dtype()) ? pair.call(strict, DType::Bool) : pair.node<Node>(DType::Bool);
}

Value bitwise(Intrinsic op, const Pair& pair) {
  if (!is_float(pair.dtype())) return pair.call(op, pair.dtype());
  return bit_cast(pair.dtype(), bitwise(op, pair.unsigned_bits()));
}

// With a signed count, Halide would test for a shift the other way.
Value shift(Intrinsic op, Pair pair) {
  pair.values[1] = as_unsigned(pair.values[1]);
  return pair.call(op, pair.dtype());
}

// As LLVM spells a type in the name of an overloaded intrinsic.
std::string suffix_of(DType dtype, int lanes) {
  return (lanes > 1 ? ".v" + std::to_string(lanes) : ".") + (is_float(dtype) ? "f" : "i") +
         std::to_string(type_of(dtype).bits());
}

// LLVM often misses x86's minimum and maximum in a comparison and a choice.
std::optional<Value> extreme_instruction(const std::string& name, const Pair& pair) {
  const int lanes = register_bytes() / size_of(pair.dtype());
  const bool wide = target_isa() == Isa::Avx512;
  if (!is_float(pair.dtype()) || pair.lanes < lanes || (!wide && target_isa() != Isa::Avx2)) {
    return std::nullopt;
  }
  const std::string full = (wide ? "llvm.x86.avx512." : "llvm.x86.avx.") + name +
                           (pair.dtype() == DType::Float64 ? ".pd." : ".ps.") +
                           std::to_string(8 * register_bytes());
  return in_pieces(lanes, pair.values, [&](Values arguments) {
    if (wide) arguments.push_back(constant(DType::Int32, kCurrentRounding));
    return intrinsic(full, pair.dtype(), lanes, arguments);
  });
}

}  // namespace

Isa target_isa() { return builder().isa(); }

int register_bytes() {
  if (target_isa() == Isa::Avx512) return 64;
  return target_isa() == Isa::Avx2 ? 32 : 16;
}

Value constant_bits(DType dtype, uint64_t bits) {
  const DType carrier = dtype == DType::Bool ? dtype : unsigned_of_size(size_of(dtype));
  return bit_cast(dtype,
                  builder().bind_pure(carrier, ir::UIntImm::make(type_of(carrier), bits), {}));
}

Value constant(DType dtype, long double number) {
  if (dtype == DType::Float32) {
    return constant_bits(dtype, std::bit_cast<uint32_t>(static_cast<float>(number)));
  }
  if (dtype == DType::Float64) {
    return constant_bits(dtype, std::bit_cast<uint64_t>(static_cast<double>(number)));
  }
  return constant_bits(
      dtype, number < 0 ? -static_cast<uint64_t>(-number) : static_cast<uint64_t>(number));
}

Value operator+(Value a, Value b) { return arithmetic<ir::Add>(ir::Call::strict_add, {a, b}); }
Value operator-(Value a, Value b) { return arithmetic<ir::Sub>(ir::Call::strict_sub, {a, b}); }
Value operator*(Value a, Value b) { return arithmetic<ir::Mul>(ir::Call::strict_mul, {a, b}); }

Value operator/(Value a, Value b) {
  const Pair pair(a, b);
  return pair.call(is_float(pair.dtype()) ? ir::Call::strict_div : ir::Call::div_round_to_zero,
                   pair.dtype());
}

Value operator-(Value a) { return is_float(a.dtype()) ? a ^ -0.0 : 0 - a; }

Value operator<(Value a, Value b) { return comparison<ir::LT>(ir::Call::strict_lt, {a, b}); }
Value operator==(Value a, Value b) { return comparison<ir::EQ>(ir::Call::strict_eq, {a, b}); }

// Halide's own is true for NaN on x86. LLVM merges the two tests if they are a register wide.
Value operator<=(Value a, Value b) {
  const Pair pair(a, b);
  if (!is_float(pair.dtype())) return !(b < a);
  return in_pieces(std::min(pair.lanes, register_bytes() / size_of(pair.dtype())), pair.values,
                   [](const Values& x) { return x[0] < x[1] || x[0] == x[1]; });
}

Value operator&(Value a, Value b) { return bitwise(ir::Call::bitwise_and, {a, b}); }
Value operator|(Value a, Value b) { return bitwise(ir::Call::bitwise_or, {a, b}); }
Value operator^(Value a, Value b) { return bitwise(ir::Call::bitwise_xor, {a, b}); }
Value operator~(Value a) { return a ^ constant_bits(a.dtype(), ~uint64_t{0}); }

Value operator<<(Value a, Value count) { return shift(ir::Call::shift_left, {a, count}); }
Value operator>>(Value a, Value count) { return shift(ir::Call::shift_right, {a, count}); }

Value select(Value mask, Value if_true, Value if_false) {
  Pair pair(if_true, if_false);
  pair.lanes = std::max(pair.lanes, mask.lanes());
  mask = Builder::typed(mask, DType::Bool);
  return builder().bind_pure(
      pair.dtype(),
      ir::Select::make(builder().expr_of(mask, pair.lanes), pair.expr(0), pair.expr(1)),
      {mask, pair.values[0], pair.values[1]});
}

Value convert(DType dtype, Value a) {
  if (a.is_literal() || a.dtype() == dtype) return Builder::typed(a, dtype);
  if (dtype == DType::Bool) return a != 0;
  return builder().bind_pure(dtype, ir::Cast::make(type_of(dtype, a.lanes()), builder().expr_of(a)),
                             {a});
}

Value bit_cast(DType dtype, Value a) {
  if (a.dtype() == dtype) return a;
  return builder().bind_pure(
      dtype, ir::Reinterpret::make(type_of(dtype, a.lanes()), builder().expr_of(a)), {a});
}

Value fast_min(Value a, Value b) {
  const std::optional<Value> least = extreme_instruction("min", {a, b});
  return least ? *least : select(a < b, a, b);
}

Value fast_max(Value a, Value b) {
  const std::optional<Value> greatest = extreme_instruction("max", {a, b});
  return greatest ? *greatest : select(b < a, a, b);
}

Value bit_width(Value a) {
  const Value zero_is_poison = constant(DType::Bool, 0);
  return a.bits() - intrinsic("llvm.ctlz" + suffix_of(a.dtype(), a.lanes()), a.dtype(), a.lanes(),
                              {a, zero_is_poison});
}

Value abs(Value a) {
  if (is_float(a.dtype())) return overloaded_intrinsic("llvm.fabs", {a});
  if (!is_signed(a.dtype())) return a;
  const Value lowest_is_poison = constant(DType::Bool, 0);
  return intrinsic("llvm.abs" + suffix_of(a.dtype(), a.lanes()), a.dtype(), a.lanes(),
                   {a, lowest_is_poison});
}

Value copysign(Value magnitude, Value sign) {
  return overloaded_intrinsic("llvm.copysign", {magnitude, sign});
}

Value round(Value a) { return overloaded_intrinsic("llvm.roundeven", {a}); }
Value floor(Value a) { return overloaded_intrinsic("llvm.floor", {a}); }
Value ceil(Value a) { return overloaded_intrinsic("llvm.ceil", {a}); }
Value trunc(Value a) { return overloaded_intrinsic("llvm.trunc", {a}); }
Value sqrt(Value a) { return overloaded_intrinsic("llvm.sqrt", {a}); }

Value mul_add(Value a, Value b, Value c) {
  Values operands = {a, b, c};
  Builder::unify(operands);
  if (has_fma()) return overloaded_intrinsic("llvm.fma", operands);
  return operands[0] * operands[1] + operands[2];
}

Value broadcast(Value a, int lanes) {
  if (a.lanes() == lanes) return a;
  return builder().bind_pure(a.dtype(), builder().expr_of(a, lanes), {a});
}

Value lane_numbers(DType dtype, int lanes) {
  if (lanes == 1) return constant(dtype, 0);
  return convert(dtype, builder().bind_pure(DType::Int32, ir::Ramp::make(0, 1, lanes), {}));
}

Value shuffle(const Values& parts, const std::vector<int>& picks) {
  return builder().bind_pure(parts[0].dtype(), ir::Shuffle::make(exprs_of(parts), picks), parts);
}

Value slice(Value a, int first, int lanes) {
  if (a.lanes() == 1 || a.lanes() == lanes) return broadcast(a, lanes);
  std::vector<int> picks(lanes);
  std::iota(picks.begin(), picks.end(), first);
  return shuffle({a}, picks);
}

Value concat(const Values& parts) {
  if (parts.size() == 1) return parts[0];
  return builder().bind_pure(parts[0].dtype(), ir::Shuffle::make_concat(exprs_of(parts)), parts);
}

Value union_of_lanes(Value a) {
  if (a.lanes() == 1) return a;
  return intrinsic("llvm.vector.reduce.or" + suffix_of(a.dtype(), a.lanes()), a.dtype(), 1, {a});
}

Value intrinsic(const std::string& name, DType dtype, int lanes, const Values& arguments) {
  return builder().bind_pure(
      dtype, make_intrinsic(name, type_of(dtype, lanes), exprs_of(arguments)), arguments);
}

Value overloaded_intrinsic(const std::string& name, Values arguments) {
  const int lanes = Builder::unify(arguments);
  for (Value& argument : arguments) argument = broadcast(argument, lanes);
  const DType dtype = arguments[0].dtype();
  return intrinsic(name + suffix_of(dtype, lanes), dtype, lanes, arguments);
}

Value in_pieces(int lanes, Values arguments, const std::function<Value(const Values&)>& function) {
  const int total = std::ranges::max(arguments, {}, &Value::lanes).lanes();
  for (Value& argument : arguments) {
    if (argument.lanes() > 1 && total < lanes) argument = concat(Values(lanes / total, argument));
  }
  Values results;
  for (int first = 0; first < total; first += lanes) {
    Values piece;
    for (const Value& argument : arguments) piece.push_back(slice(argument, first, lanes));
    results.push_back(function(piece));
  }
  return slice(concat(results), 0, total);
}

}  // namespace halcast::gen
