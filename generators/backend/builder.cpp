#include "generators/backend/builder.hpp"

#include <algorithm>
#include <utility>

#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

thread_local Builder* current_builder = nullptr;

// Names the members that Halide's code generator offers to its own back ends.
struct CodeGen : ir::CodeGen_LLVM {
  using CodeGen_LLVM::call_intrin;
  using CodeGen_LLVM::codegen;
  using CodeGen_LLVM::llvm_type_of;
  using CodeGen_LLVM::value;
  using CodeGen_LLVM::void_t;
};

// Halide splits an extern call into one for each lane, and LLVM does not always put them together
// again. This node is an extern call to every visitor but the code generator, which it drives.
struct VectorCall : ir::Call {
  void accept(ir::IRVisitor* visitor) const override {
    auto* const generator = dynamic_cast<ir::CodeGen_LLVM*>(visitor);
    if (generator == nullptr) return Call::accept(visitor);

    using Base = ir::CodeGen_LLVM;
    llvm::Value* (Base::* const evaluate)(const Expr&) = &CodeGen::codegen;
    llvm::Type* (Base::* const translate)(const Halide::Type&) const = &CodeGen::llvm_type_of;
    llvm::Value* (Base::* const call)(const llvm::Type*, int, const std::string&,
                                      std::vector<llvm::Value*>, bool, bool) =
        &CodeGen::call_intrin;
    std::vector<llvm::Value*> values;
    values.reserve(args.size());
    for (const Expr& argument : args) values.push_back((generator->*evaluate)(argument));
    const llvm::Type* result =
        type.is_handle() ? generator->*(&CodeGen::void_t) : (generator->*translate)(type);
    generator->*(&CodeGen::value) =
        (generator->*call)(result, type.lanes(), name, std::move(values), false, false);
  }

  Expr mutate_expr(ir::IRMutator* /*mutator*/) const override { return this; }
};

}  // namespace

Halide::Type type_of(DType dtype, int lanes) {
  const int bits = 8 * size_of(dtype);
  if (dtype == DType::Bool) return Halide::Bool(lanes);
  if (is_float(dtype)) return Halide::Float(bits, lanes);
  return is_signed(dtype) ? Halide::Int(bits, lanes) : Halide::UInt(bits, lanes);
}

Expr make_intrinsic(const std::string& name, Halide::Type result, std::vector<Expr> arguments) {
  auto* const node = new VectorCall;  // Expr counts the references.
  node->type = result;
  node->name = name;
  node->args = std::move(arguments);
  node->call_type = ir::Call::Extern;
  node->value_index = 0;
  return node;
}

Builder::Builder(Isa isa) : isa_(isa), scopes_(1) { current_builder = this; }
Builder::~Builder() { current_builder = nullptr; }
Builder& Builder::current() { return *current_builder; }

Value Builder::typed(Value value, DType dtype) {
  if (value.is_literal()) return constant(dtype, value.literal_);
  if (value.dtype() != dtype) {
    fail(ErrorKind::Type, "a kernel uses ", value.dtype(), " where it needs ", dtype);
  }
  return value;
}

int Builder::unify(Values& values) {
  const auto first = std::ranges::find(values, false, &Value::is_literal);
  if (first == values.end()) fail(ErrorKind::Type, "a kernel has an operation on literals alone");
  const DType dtype = first->dtype();
  int lanes = 1;
  for (Value& value : values) {
    value = typed(value, dtype);
    lanes = std::max(lanes, value.lanes());
  }
  return lanes;
}

Expr Builder::expr_of(Value value, int lanes) const {
  if (value.lanes() == lanes) return expr_of(value);
  if (value.lanes() != 1) {
    fail(ErrorKind::Shape, "a kernel mixes ", value.lanes(), " lanes with ", lanes);
  }
  return ir::Broadcast::make(expr_of(value), lanes);
}

Value Builder::declare_at(size_t depth, DType dtype, const std::string& name, int lanes) {
  Value value;
  value.dtype_ = dtype;
  value.lanes_ = lanes;
  value.node_ = static_cast<int>(nodes_.size());
  nodes_.push_back({ir::Variable::make(type_of(dtype, lanes), name), depth});
  return value;
}

Value Builder::declare(DType dtype, const std::string& name, int lanes) {
  return declare_at(scopes_.size() - 1, dtype, name, lanes);
}

Value Builder::bind_at(size_t depth, DType dtype, const Expr& expr) {
  const std::string name = fresh_name();
  scopes_[depth].steps.emplace_back(
      [name, expr](ir::Stmt rest) { return ir::LetStmt::make(name, expr, std::move(rest)); });
  return declare_at(depth, dtype, name, expr.type().lanes());
}

Value Builder::bind(DType dtype, const Expr& expr) {
  return bind_at(scopes_.size() - 1, dtype, expr);
}

Value Builder::bind_pure(DType dtype, const Expr& expr, const Values& operands) {
  for (const Scope& scope : scopes_) {
    if (const auto found = scope.known.find(expr); found != scope.known.end()) return found->second;
  }
  size_t depth = scopes_.back().branch_depth;
  for (const Value& operand : operands) depth = std::max(depth, nodes_.at(operand.node_).depth);
  const Value value = bind_at(depth, dtype, expr);
  scopes_[depth].known.emplace(expr, value);
  return value;
}

void Builder::append(const ir::Stmt& statement) {
  scopes_.back().steps.emplace_back(
      [statement](ir::Stmt rest) { return ir::Block::make(statement, std::move(rest)); });
}

void Builder::allocate(const std::string& name, DType dtype, int count, int scopes_out) {
  scopes_.rbegin()[scopes_out].steps.emplace_back([=](ir::Stmt rest) {
    return ir::Allocate::make(name, type_of(dtype), Halide::MemoryType::Stack, {count},
                              ir::const_true(), std::move(rest));
  });
}

ir::Stmt Builder::collect(ScopeKind kind, const std::function<void()>& body) {
  scopes_.push_back({kind == ScopeKind::Branch ? scopes_.size() : scopes_.back().branch_depth});
  body();
  ir::Stmt statement = ir::Evaluate::make(0);
  const auto& steps = scopes_.back().steps;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) statement = (*step)(statement);
  scopes_.pop_back();
  return statement;
}

}  // namespace halcast::gen
