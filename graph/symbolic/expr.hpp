// Integers that are constant, or expressions in extents that only a run will tell.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "halcast/small_vector.hpp"
#include "halcast/tensor.hpp"

namespace halcast::symbolic {

// offset + scale * symbol. Equal expressions have equal values; unequal ones may have, too.
struct Expr {
  int64_t offset = 0;
  int64_t scale = 0;  // 0 for a constant, and then `symbol` is 0 too.
  int32_t symbol = 0;

  bool is_constant() const { return scale == 0; }
  bool is(int64_t value) const { return is_constant() && offset == value; }
  auto operator<=>(const Expr&) const = default;
};

using Exprs = SmallVector<Expr, 4>;

Exprs to_exprs(std::span<const int64_t> values);
// None unless all are constant.
std::optional<Dims> to_constants(std::span<const Expr> exprs);

// How a symbol follows from other expressions. Sliced has an extent, a start, an end and a step.
// Copied is its first operand, or its second where that is 0, as in the target of a Reshape.
enum class Relation : uint8_t { Free, Sum, Product, Broadcast, Quotient, Narrowed, Sliced, Copied };

// Makes expressions. The same relation of the same operands always gives the same symbol.
// Arithmetic wraps, as that on int64 tensors does.
class Symbols {
 public:
  // An extent that equals no other, or only those of the same name.
  Expr unknown_extent();
  Expr named_extent(const std::string& name);
  // A function that there are no rules for, beyond that it depends on `operands` alone.
  Expr derived(Relation relation, std::vector<Expr> operands, bool is_extent);

  Expr add(Expr a, Expr b);
  Expr multiply(Expr a, Expr b);
  Expr subtract(Expr a, Expr b) { return add(a, multiply(b, {-1})); }
  Expr product(std::span<const Expr> factors);
  // a / b, for a `b` that is not 0.
  Expr divide(Expr a, Expr b);
  // What two extents broadcast to, if they do. Throws Error if they cannot.
  Expr broadcast(Expr a, Expr b);

  bool is_nonnegative(Expr expr) const;
  // Whether `other` is sure to broadcast to `extent`.
  bool covers(Expr extent, Expr other) const;
  // Whether `extent` is sure to be 0 whenever `other` is.
  bool vanishes_with(Expr extent, Expr other) const;
  // A simpler expression that equals `extent` wherever `count` is not 0.
  Expr unless_empty(Expr extent, Expr count);

 private:
  struct Symbol {
    Relation relation;
    std::vector<Expr> operands;
    bool is_nonnegative;
  };

  Expr add_symbol(Symbol symbol);
  // The sorted operands of `expr` if it is such a symbol, and otherwise `expr` itself.
  std::vector<Expr> parts(Expr expr, Relation relation) const;
  // The same for a product, without its constant factor.
  std::pair<int64_t, std::vector<Expr>> factorize(Expr expr) const;
  Expr product_of(int64_t scale, std::vector<Expr> factors);
  // The operands of `expr` if it is such a symbol, and otherwise none.
  std::vector<Expr> operands_of(Expr expr, Relation relation) const;
  // Whether `expr` is the lesser of `extent` and a positive constant.
  bool is_capped(Expr expr, Expr extent) const;
  // The product of the factors of `extent`, with each Copied one taken as what was asked for.
  Expr as_asked(Expr extent, Expr count);

  std::vector<Symbol> symbols_;
  std::map<std::pair<Relation, std::vector<Expr>>, Expr> derived_;
  std::map<std::string, Expr> named_;
};

}  // namespace halcast::symbolic
