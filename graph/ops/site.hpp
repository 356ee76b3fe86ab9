// A node with what is known of its inputs before a run: what an op's shape rule is given.
#pragma once

#include <optional>
#include <span>

#include "graph/ops/arguments.hpp"
#include "graph/symbolic/facts.hpp"

namespace halcast::ops {

using symbolic::Expr, symbolic::Exprs, symbolic::Facts, symbolic::Symbols;

// A shape or a list of elements, or none if a rule cannot tell. A rule may throw Error instead.
using Answer = std::optional<Exprs>;

// It knows nothing of a node on which runtimes differ.
class Site final : public Arguments {
 public:
  using Shape = Exprs;

  // `facts` go by ValueId. `output` is the one that is asked about.
  Site(const Node& node, int64_t opset, std::span<const Facts> facts, Symbols& symbols,
       size_t output = 0)
      : Arguments(node, opset, Dialect::Common), symbols(symbols), output(output), facts_(facts) {}

  // Nothing is known of an absent one.
  const Facts& input(size_t at) const;
  // Of input 0, which must be known.
  const Exprs& shape() const { return *input(0).shape; }
  Expr product(std::span<const Expr> extents) const { return symbols.product(extents); }

  // Empty if it is left out.
  Answer list(const List& list) const;
  // The only element of an input.
  std::optional<Expr> single(size_t at) const;
  // The shape that an input lists; if only its length is known, of as many unknown extents.
  Answer listed_shape(size_t at) const;

  Symbols& symbols;
  const size_t output;

 private:
  Dims constants_of_input(size_t at) const override;

  std::span<const Facts> facts_;
};

// Whether infer() knows the op.
bool can_infer(const Node& node);

// Never throws for a malformed node, but knows less.
Facts infer(const Site& site);

// Rules that ops of several families have.
Answer same_shape(const Site& site);
Answer broadcast_inputs(const Site& site);
Answer same_elements(const Site& site);

template <size_t kInput>
std::optional<DType> dtype_of_input(const Site& site) {
  return site.input(kInput).dtype;
}

template <DType kDType>
std::optional<DType> always(const Site& /*site*/) {
  return kDType;
}

}  // namespace halcast::ops
