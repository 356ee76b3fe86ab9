#include "generators/control.hpp"

#include <algorithm>

#include "generators/backend/builder.hpp"

namespace halcast::gen {
namespace {

using ScopeKind = Builder::ScopeKind;

// Halide tells LLVM that buffers of different names do not overlap, so all operands share one.
const char* const kMemory = "memory";

Builder& builder() { return Builder::current(); }

Expr pointer_to(Value address) {
  return ir::Reinterpret::make(Halide::Handle(), builder().expr_of(as_unsigned(address)));
}

Expr dense_index(Value index, int lanes) {
  const Expr first = builder().expr_of(Builder::typed(index, DType::Int64));
  return lanes == 1 ? first : ir::Ramp::make(first, ir::make_one(first.type()), lanes);
}

Expr predicate_of(const std::optional<Value>& mask, int lanes) {
  return mask ? builder().expr_of(*mask) : ir::const_true(lanes);
}

Expr make_load(const std::string& buffer, DType dtype, Value index, int lanes,
               const std::optional<Value>& mask = {}) {
  return ir::Load::make(type_of(dtype, lanes), buffer, dense_index(index, lanes), {}, {},
                        predicate_of(mask, lanes), {});
}

ir::Stmt make_store(const std::string& buffer, Value value, Value index,
                    const std::optional<Value>& mask = {}) {
  return ir::Store::make(buffer, builder().expr_of(value), dense_index(index, value.lanes()), {},
                         predicate_of(mask, value.lanes()), {});
}

void prefetch_pointer(const Expr& pointer) {
  constexpr int kForReading = 0;
  constexpr int kAllCaches = 3;
  constexpr int kData = 1;
  builder().append(ir::Evaluate::make(make_intrinsic("llvm.prefetch.p0", Halide::Handle(),
                                                     {pointer, kForReading, kAllCaches, kData})));
}

// Masks are kept in memory as bytes.
DType stored_dtype(DType dtype) { return dtype == DType::Bool ? DType::UInt8 : dtype; }

}  // namespace

void repeat(Value count, const std::function<void(Value)>& body) {
  const Expr extent = builder().expr_of(convert(DType::Int32, count));
  const std::string name = builder().fresh_name();
  const ir::Stmt statement = builder().collect(
      ScopeKind::Loop, [&] { body(convert(DType::Int64, builder().declare(DType::Int32, name))); });
  builder().append(ir::For::make(name, 0, extent, ir::ForType::Serial, Halide::Partition::Never,
                                 Halide::DeviceAPI::None, statement));
}

void when(Value condition, const Body& body, const Body& otherwise) {
  const ir::Stmt first = builder().collect(ScopeKind::Branch, body);
  const ir::Stmt second = otherwise ? builder().collect(ScopeKind::Branch, otherwise) : ir::Stmt();
  builder().append(ir::IfThenElse::make(builder().expr_of(condition), first, second));
}

Value rarely(Value condition) { return overloaded_intrinsic("llvm.expect", {condition, false}); }

Value branch(Value condition, const std::function<Value()>& if_true,
             const std::function<Value()>& if_false) {
  std::optional<Local> result;
  const auto assign = [&](Value value) {
    if (!result) result = Local(value.dtype(), value.lanes(), 1);
    result->set(value);
  };
  when(condition, [&] { assign(if_true()); }, [&] { assign(if_false()); });
  return result->get();
}

Value patch_rare_lanes(Value mask, Value usual, const std::function<Value()>& rare) {
  const Local result(broadcast(usual, std::max(usual.lanes(), mask.lanes())));
  when(rarely(any(mask)), [&] { result.set(select(mask, rare(), usual)); });
  return result.get();
}

Value patch_with_libm(Value mask, Value usual, const std::string& function,
                      const Values& arguments) {
  const DType dtype = usual.dtype();
  const std::string name = dtype == DType::Float32 ? function + "f" : function;
  const Local result(usual);
  when(rarely(any(mask)), [&] {
    const Local patched(usual);
    for_each_lane(broadcast(mask, usual.lanes()), arguments, [&](Value lane, const Values& values) {
      patched.set_lane(lane, call(name, dtype, values));
    });
    result.set(patched.get());
  });
  return result.get();
}

Value call_libm(const std::string& function, const Values& arguments) {
  Values typed = arguments;
  const int lanes = Builder::unify(typed);
  return patch_with_libm(constant(DType::Bool, 1), broadcast(typed[0], lanes), function, typed);
}

void for_each_lane(Value mask, const Values& values,
                   const std::function<void(Value, const Values&)>& body) {
  const Local chosen(mask);
  std::vector<Local> spilled;
  for (const Value& value : values) spilled.emplace_back(value);
  repeat(mask.lanes(), [&](Value lane) {
    when(chosen.get_lane(lane), [&] {
      Values scalars;
      for (const Local& local : spilled) scalars.push_back(local.get_lane(lane));
      body(lane, scalars);
    });
  });
}

Value call(const std::string& function, DType result, const Values& arguments) {
  std::vector<Expr> exprs;
  for (const Value& argument : arguments) exprs.push_back(builder().expr_of(argument));
  return builder().bind(result, ir::Call::make(type_of(result), function, exprs, ir::Call::Extern));
}

Value load(DType dtype, Value address, Value index, int lanes, const std::optional<Value>& mask) {
  const Value value = builder().bind(
      dtype,
      ir::Let::make(kMemory, pointer_to(address), make_load(kMemory, dtype, index, lanes, mask)));
  return mask ? select(*mask, value, 0) : value;
}

void store(Value value, Value address, Value index, const std::optional<Value>& mask) {
  builder().append(
      ir::LetStmt::make(kMemory, pointer_to(address), make_store(kMemory, value, index, mask)));
}

void prefetch(Value address) { prefetch_pointer(pointer_to(address)); }

// LLVM aligns a frame only for an object that it knows of before it allocates registers. The
// prefetch keeps that object alive.
void align_stack() {
  const std::string name = builder().fresh_name();
  builder().allocate(name, DType::UInt8, register_bytes(), 0);
  prefetch_pointer(ir::Variable::make(Halide::Handle(), name));
}

Local::Local(DType dtype, int lanes, int scopes_out)
    : name_(builder().fresh_name()), dtype_(dtype), lanes_(lanes) {
  builder().allocate(name_, stored_dtype(dtype), lanes, scopes_out);
}

Local::Local(Value initial) : Local(initial.dtype(), initial.lanes(), 0) { set(initial); }

Value Local::get() const {
  const DType stored = stored_dtype(dtype_);
  return convert(dtype_, builder().bind(stored, make_load(name_, stored, 0, lanes_)));
}

void Local::set(Value value) const {
  set_lane(0, broadcast(Builder::typed(value, dtype_), lanes_));
}

Value Local::get_lane(Value lane) const {
  if (lanes_ == 1) return get();
  const DType stored = stored_dtype(dtype_);
  return convert(dtype_, builder().bind(stored, make_load(name_, stored, lane, 1)));
}

void Local::set_lane(Value lane, Value value) const {
  builder().append(make_store(name_, convert(stored_dtype(dtype_), value), lane));
}

}  // namespace halcast::gen
