#include <optional>
#include <vector>

#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"

namespace halcast::passes {
namespace {

using symbolic::Expr;
using symbolic::Exprs;

// The run of axes of `fine` that each axis of `coarse` joins, unless the tensor is empty.
std::optional<std::vector<Dims>> joined_axes(symbolic::Symbols& symbols, const Exprs& fine,
                                             const Exprs& coarse) {
  const Expr count = symbols.product(fine);
  std::vector<Dims> runs;
  int64_t axis = 0;
  for (const Expr& extent : coarse) {
    const Expr wanted = symbols.unless_empty(extent, count);
    Dims& run = runs.emplace_back();
    for (Expr joined{1}; joined != wanted; ++axis) {
      if (axis == std::ssize(fine)) return std::nullopt;
      joined = symbols.multiply(joined, fine[axis]);
      run.push_back(axis);
    }
  }
  return axis == std::ssize(fine) ? std::optional(runs) : std::nullopt;
}

}  // namespace

// Reshape(Transpose(Reshape(x))) -> Transpose(x), where the second Reshape parts the axes that the
// first one joined. Of an empty tensor only the shape matters, and that is compared exactly.
bool unwrap_transpose(Rewriter& rewriter, Node& node) {
  if (!matches(node, "Reshape", 2)) return false;
  const Node* transpose = rewriter.producer(node.inputs[0]);
  if (transpose == nullptr || !matches(*transpose, "Transpose", 1)) return false;
  const Node* first = rewriter.producer(transpose->inputs[0]);
  if (first == nullptr || !matches(*first, "Reshape", 2)) return false;
  const auto& fine = rewriter.facts(first->inputs[0]).shape;
  const auto& coarse = rewriter.facts(first->outputs[0]).shape;
  const auto runs = fine && coarse ? joined_axes(rewriter.symbols(), *fine, *coarse) : std::nullopt;
  if (!runs || fine->empty()) return false;

  Dims permutation;
  for (const int64_t axis : ops::permutation_of(*transpose, runs->size())) {
    permutation.append((*runs)[axis]);
  }
  Exprs shape;
  for (const int64_t axis : permutation) shape.push_back((*fine)[axis]);
  if (rewriter.facts(node.outputs[0]).shape != shape) return false;
  node.op_type = "Transpose";
  node.inputs = {first->inputs[0]};
  node.attributes = {{"perm", permutation}};
  return true;
}

}  // namespace halcast::passes
