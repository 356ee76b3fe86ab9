// Collects the Halide IR of one function, with one operation to each Let. Halide's simplifier never
// sees it, so what is emitted is what runs, and time is linear in the number of operations.
#pragma once

#include <Halide.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "generators/exact.hpp"

namespace halcast::gen {

namespace ir = Halide::Internal;
using Halide::Expr;

Halide::Type type_of(DType dtype, int lanes = 1);

// A call to an LLVM intrinsic on whole vectors. A Handle for a result means that there is none.
Expr make_intrinsic(const std::string& name, Halide::Type result, std::vector<Expr> arguments);

class Builder {
 public:
  // Is current() on this thread while it lives.
  explicit Builder(Isa isa);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  static Builder& current();
  Isa isa() const { return isa_; }

  // Gives a literal the dtype; other values must have it already.
  static Value typed(Value value, DType dtype);
  // Gives all of `values` one dtype, and returns the most lanes among them.
  static int unify(Values& values);

  Expr expr_of(Value value) const { return nodes_.at(value.node_).variable; }
  Expr expr_of(Value value, int lanes) const;

  // Names a variable that is bound outside the current scope's statements.
  Value declare(DType dtype, const std::string& name, int lanes = 1);
  // Binds a function of `operands` alone, as far out as they allow but never out of a branch.
  Value bind_pure(DType dtype, const Expr& expr, const Values& operands);
  // Binds an expression that reads memory or has effects, here.
  Value bind(DType dtype, const Expr& expr);
  void append(const ir::Stmt& statement);
  void allocate(const std::string& name, DType dtype, int count, int scopes_out);

  enum class ScopeKind : uint8_t { Loop, Branch };
  ir::Stmt collect(ScopeKind kind, const std::function<void()>& body);

  // Halide names its own temporaries with a letter and a number, and they would shadow such names.
  std::string fresh_name() { return "value." + std::to_string(names_++); }

 private:
  struct Node {
    Expr variable;
    size_t depth;
  };
  struct Scope {
    size_t branch_depth;
    std::vector<std::function<ir::Stmt(ir::Stmt)>> steps;  // Each wraps all that follows it.
    std::map<Expr, Value, ir::IRDeepCompare> known;
  };

  Value declare_at(size_t depth, DType dtype, const std::string& name, int lanes);
  Value bind_at(size_t depth, DType dtype, const Expr& expr);

  Isa isa_;
  int names_ = 0;
  std::vector<Node> nodes_;
  std::vector<Scope> scopes_;
};

}  // namespace halcast::gen
