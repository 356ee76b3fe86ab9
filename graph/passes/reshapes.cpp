#include "graph/passes/reshapes.hpp"

#include "graph/ops/row.hpp"

#include <algorithm>
#include <utility>

#include "graph/ir/constants.hpp"

namespace halcast::passes {
namespace {

using symbolic::Expr;
using symbolic::Exprs;
using symbolic::Symbols;

bool is_positive_constant(Expr extent) { return extent.is_constant() && extent.offset > 0; }

std::optional<Dims> constant_target(Symbols& symbols, const Exprs& from, const Exprs& to) {
  // A -1 is an error beside an extent of 0, so all the others must be known not to be that.
  const bool may_infer = std::ranges::count_if(to, is_positive_constant) == std::ssize(to) - 1 &&
                         symbols.product(from) == symbols.product(to);
  Dims target;
  for (const Expr& extent : to) {
    if (is_positive_constant(extent)) {
      target.push_back(extent.offset);
    } else if (target.size() < from.size() && from[target.size()] == extent) {
      target.push_back(0);
    } else if (may_infer) {
      target.push_back(-1);
    } else {
      return std::nullopt;
    }
  }
  return target;
}

// The axes of extent 1 without which `more` is `fewer`.
std::optional<Dims> unit_axes(const Exprs& more, const Exprs& fewer) {
  Dims axes;
  size_t matched = 0;
  for (int64_t axis = 0; axis < std::ssize(more); ++axis) {
    if (matched < fewer.size() && more[axis] == fewer[matched]) {
      ++matched;
    } else if (more[axis].is(1)) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return matched == fewer.size() && !axes.empty() ? std::optional(axes) : std::nullopt;
}

}  // namespace

void become_listed(Rewriter& rewriter, Node& node, std::string op, ValueId source,
                   const std::string& name, const Dims& list) {
  node.op_type = std::move(op);
  node.inputs = {source};
  node.attributes.clear();
  if (rewriter.graph().opset < 13) {
    node.attributes.push_back({name, list});
  } else {
    node.inputs.push_back(rewriter.add_constant(int64_list(list), name));
  }
}

bool is_sure_reshape(Rewriter& rewriter, const Node& node) {
  if (!ops::has_trait(node, ops::kReshapes)) return false;
  const auto& from = rewriter.facts(node.input(0)).shape;
  const auto& to = rewriter.facts(node.output(0)).shape;
  return node.outputs.size() == 1 && from && to &&
         rewriter.symbols().product(*from) == rewriter.symbols().product(*to);
}

bool become_reshape(Rewriter& rewriter, Node& node, ValueId source, const Exprs& shape) {
  const auto& from = rewriter.facts(source).shape;
  if (!from || rewriter.graph().opset < 5) return false;
  if (const auto target = constant_target(rewriter.symbols(), *from, shape)) {
    node.op_type = "Reshape";
    node.inputs = {source, rewriter.add_constant(int64_list(*target), "shape")};
    node.attributes.clear();
  } else if (const auto added = unit_axes(shape, *from)) {
    become_listed(rewriter, node, "Unsqueeze", source, "axes", *added);
  } else if (const auto removed = unit_axes(*from, shape)) {
    become_listed(rewriter, node, "Squeeze", source, "axes", *removed);
  } else {
    return false;
  }
  return true;
}

}  // namespace halcast::passes
