#include "graph/passes/node_facts.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::passes {
namespace {

using symbolic::Expr;
using symbolic::Facts;
using symbolic::Symbols;

template <typename ExtentOf>
Facts facts_from(const Type& type, const ExtentOf& extent_of) {
  Facts facts{type.dtype};
  if (!type.shape || type.shape->size() > kMaxRank) return facts;
  facts.shape.emplace();
  for (const Dim& dim : *type.shape) {
    const bool is_usable = dim.is_fixed() && dim.extent <= kMaxElements;
    facts.shape->push_back(is_usable ? Expr{dim.extent} : extent_of(dim.name));
  }
  return facts;
}

// Foreign inference knows extents only by name, so each expression is lent one.
void infer_foreign_outputs(const Graph& graph, const Node& node, const ForeignInference& infer,
                           Symbols& symbols, std::span<Facts> facts) {
  std::map<std::string, Expr> lent;
  std::vector<Type> inputs;
  for (const ValueId id : node.inputs) {
    Type& type = inputs.emplace_back();
    if (id == kAbsent) continue;
    type.dtype = facts[id].dtype;
    if (!facts[id].shape) continue;
    type.shape.emplace();
    for (const Expr& extent : *facts[id].shape) {
      const std::string name = text_of(extent.offset, "+", extent.scale, "*s", extent.symbol);
      lent[name] = extent;
      type.shape->push_back(extent.is_constant() ? Dim{extent.offset} : Dim{.name = name});
    }
  }
  const std::vector<Type> outputs = infer(graph, node, inputs);
  for (size_t at = 0; at < outputs.size(); ++at) {
    if (node.output(at) == kAbsent) continue;
    facts[node.outputs[at]] = facts_from(outputs[at], [&](const std::string& name) {
      const auto found = lent.find(name);
      return found != lent.end() ? found->second : symbols.unknown_extent();
    });
  }
}

Facts common_facts(const Facts& a, const Facts& b, Symbols& symbols) {
  Facts facts;
  if (a.dtype == b.dtype) facts.dtype = a.dtype;
  if (!a.shape || !b.shape || a.shape->size() != b.shape->size()) return facts;
  facts.shape = a.shape;
  std::ranges::transform(*a.shape, *b.shape, facts.shape->begin(),
                         [&](Expr x, Expr y) { return x == y ? x : symbols.unknown_extent(); });
  return facts;
}

}  // namespace

Facts declared_facts(const Type& type, Symbols& symbols, const std::set<std::string>& names) {
  return facts_from(type, [&](const std::string& name) {
    return names.contains(name) ? symbols.named_extent(name) : symbols.unknown_extent();
  });
}

void infer_outputs(const Graph& graph, const Node& node, const ForeignInference& infer_foreign,
                   Symbols& symbols, std::span<Facts> facts) {
  if (infer_foreign && !ops::can_infer(node)) {
    infer_foreign_outputs(graph, node, infer_foreign, symbols, facts);
    return;
  }
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    if (node.outputs[at] == kAbsent) continue;
    facts[node.outputs[at]] = ops::infer({node, graph.opset, facts, symbols, at});
  }
}

void join_branches(const Node& node, Symbols& symbols, std::span<Facts> facts) {
  std::vector<const Block*> branches;
  for_each_subgraph(node, [&](const Block& branch) {
    if (branch.outputs.size() == node.outputs.size()) branches.push_back(&branch);
  });
  for (size_t at = 0; branches.size() == 2 && at < node.outputs.size(); ++at) {
    if (node.outputs[at] == kAbsent) continue;
    facts[node.outputs[at]] = common_facts(facts[branches[0]->outputs[at].value],
                                           facts[branches[1]->outputs[at].value], symbols);
  }
}

void take_body_dtypes(const Node& node, std::span<Facts> facts) {
  const size_t skipped = node.is("Loop") ? 1 : 0;  // The condition.
  for_each_subgraph(node, [&](const Block& body) {
    if (body.outputs.size() != skipped + node.outputs.size()) return;
    for (size_t at = 0; at < node.outputs.size(); ++at) {
      if (node.outputs[at] == kAbsent) continue;
      facts[node.outputs[at]] = {facts[body.outputs[skipped + at].value].dtype};
    }
  });
}

}  // namespace halcast::passes
