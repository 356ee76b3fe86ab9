#include "graph/passes/rewriter.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/passes/node_facts.hpp"
#include "halcast/error.hpp"

namespace halcast::passes {
namespace {

// Hashing all of a weight would read every page of a mapped file.
constexpr size_t kHashedBytes = 256;
// Bounds the work on a graph whose nodes or constants differ only in what is not hashed.
constexpr size_t kMaxLookAlikes = 16;

size_t mix(size_t hash, size_t more) { return (hash ^ more) * 0x9E3779B97F4A7C15 + (hash >> 29); }

size_t hash_of(const Tensor& tensor) {
  const std::hash<std::string_view> hash_bytes;
  const std::string_view bytes = bytes_of(tensor);
  size_t hash = hash_bytes(bytes.substr(0, kHashedBytes));
  if (bytes.size() > kHashedBytes) {
    hash = mix(hash, hash_bytes(bytes.substr(bytes.size() - kHashedBytes)));
  }
  for (const int64_t extent : tensor.shape()) hash = mix(hash, extent + 1);
  return mix(hash, static_cast<size_t>(tensor.dtype()));
}

size_t hash_of(const Node& node) {
  size_t hash = std::hash<std::string>()(node.op_type);
  for (const ValueId id : node.inputs) hash = mix(hash, id + 2);
  return hash;
}

// Of a value whose elements are known.
size_t hash_of(const symbolic::Facts& facts) {
  size_t hash = mix(facts.shape->size(), static_cast<size_t>(*facts.dtype));
  for (const symbolic::Expr& element : *facts.elements) {
    hash = mix(mix(mix(hash, element.offset), element.scale), element.symbol);
  }
  return hash;
}

}  // namespace

Rewriter::Rewriter(Graph& graph, const SimplifyOptions& options, std::span<const Pass> passes)
    : graph_(graph),
      options_(options),
      passes_(passes),
      merges_constants_(std::ranges::count(options.skipped_passes, kMergeInitializers) == 0),
      facts_(graph.values.size()),
      uses_(graph.values.size()) {}

RewriteCounts Rewriter::run() {
  count_readers(graph_);
  for (const Port& port : graph_.outputs) ++uses_[port.value].outputs;
  for (const Port& port : graph_.inputs) {
    facts_[port.value] = declared_facts(port.type, symbols_, options_.equal_dims);
  }
  for (ValueId id = 0; id < std::ssize(uses_); ++id) {
    const Tensor* constant = graph_.constant(id);
    if (constant == nullptr) continue;
    facts_[id] = symbolic::facts_of(*constant);
    // The dense form of a sparse one may be vast.
    const ValueId first = graph_.values[id].initializer ? id : intern(*constant, id);
    if (first != id) ++counts_[kMergeInitializers];
    redirect(id, first);
  }
  rewrite_block(graph_);
  return std::move(counts_);
}

void Rewriter::add_readers(const Node& node) {
  for (const ValueId id : node.inputs) {
    if (id != kAbsent) ++uses_[id].readers;
  }
}

void Rewriter::count_readers(const Block& block) {
  for (const Port& port : block.inputs) ++uses_[port.value].readers;
  for (const Port& port : block.outputs) ++uses_[port.value].readers;
  for (const Node& node : block.nodes) {
    add_readers(node);
    for_each_subgraph(node, [&](const Block& inner) { count_readers(inner); });
  }
}

const symbolic::Facts& Rewriter::facts(ValueId id) const {
  static const symbolic::Facts nothing;
  return id == kAbsent ? nothing : facts_[id];
}

std::vector<const Node*> Rewriter::look_alikes(const Node& node) const {
  std::vector<const Node*> found;
  const size_t hash = hash_of(node);
  for (const Frame& frame : frames_) {
    for (auto [at, end] = frame.by_hash.equal_range(hash); at != end; ++at) {
      const Node& other = *at->second;
      if (other.op_type == node.op_type && other.domain == node.domain &&
          other.inputs == node.inputs) {
        found.push_back(&other);
      }
    }
  }
  return found;
}

ValueId Rewriter::twin(ValueId id) const {
  if (!facts(id).elements) return kAbsent;
  const size_t hash = hash_of(facts_[id]);
  for (const Frame& frame : frames_) {
    const auto found = frame.by_elements.find(hash);
    if (found != frame.by_elements.end() && facts_[found->second] == facts_[id]) {
      return found->second;
    }
  }
  return kAbsent;
}

ValueId Rewriter::intern(const Tensor& tensor, ValueId id) {
  if (!merges_constants_) return id;
  ValueIds& known = constants_by_hash_[hash_of(tensor)];
  const auto is_released = [&](ValueId other) { return graph_.constant(other) == nullptr; };
  known.erase(std::remove_if(known.begin(), known.end(), is_released), known.end());
  for (const ValueId other : known) {
    if (identical(*graph_.constant(other), tensor)) return other;
  }
  if (known.size() < kMaxLookAlikes) known.push_back(id);
  return id;
}

ValueId Rewriter::add_constant(Tensor tensor, std::string name) {
  const auto next = static_cast<ValueId>(graph_.values.size());
  if (const ValueId known = intern(tensor, next); known != next) return known;
  facts_.push_back(symbolic::facts_of(tensor));
  uses_.emplace_back();
  return graph_.add_constant(std::move(tensor), std::move(name));
}

ValueIds Rewriter::insert(Node node, size_t outputs) {
  add_readers(node);
  while (node.outputs.size() < outputs) node.outputs.push_back(graph_.add_value());
  facts_.resize(graph_.values.size());
  uses_.resize(graph_.values.size());
  ValueIds values = node.outputs;
  rewrite_node(std::move(node));
  for (ValueId& id : values) id = resolve(id);
  return values;
}

void Rewriter::redirect(ValueId from, ValueId to) {
  if (from == kAbsent || from == to) return;
  uses_[from].replacement = to;
  uses_[to].readers += uses_[from].readers;
  uses_[to].outputs += uses_[from].outputs;
}

// A replacement is itself final, so one step is enough.
ValueId Rewriter::resolve(ValueId id) const {
  return id == kAbsent || uses_[id].replacement == kAbsent ? id : uses_[id].replacement;
}

void Rewriter::replace(Node& node, const ValueIds& values) {
  for (size_t at = 0; at < node.outputs.size(); ++at) redirect(node.outputs[at], values[at]);
  node.outputs.clear();
}

void Rewriter::replace(Node& node, Block body) {
  for (Node& inner : body.nodes) rewrite_node(std::move(inner));
  ValueIds values;
  for (const Port& port : body.outputs) values.push_back(resolve(port.value));
  replace(node, values);
}

void Rewriter::rewrite_block(Block& block) {
  frames_.emplace_back().by_hash.reserve(block.nodes.size());
  for (Node& node : block.nodes) rewrite_node(std::move(node));
  for (Port& port : block.outputs) port.value = resolve(port.value);
  block.nodes.clear();
  std::ranges::move(frames_.back().nodes, std::back_inserter(block.nodes));
  frames_.pop_back();
}

void Rewriter::rewrite_node(Node node) {
  for (ValueId& id : node.inputs) {
    id = resolve(id);
    if (id != kAbsent) --uses_[id].readers;
  }
  const ValueIds old_inputs = node.inputs;
  infer_outputs(graph_, node, options_.infer_foreign, symbols_, facts_);
  apply_passes(node);
  if (!node.outputs.empty()) keep(std::move(node));
  // Released at once, so that a chain of folds holds one copy of a weight and not one a step.
  for (const ValueId id : old_inputs) {
    if (id != kAbsent && !has_other_readers(id)) graph_.values[id].constant.reset();
  }
}

void Rewriter::apply_passes(Node& node) {
  if (options_.keep_quantizers && (node.is("QuantizeLinear") || node.is("DequantizeLinear")))
    return;
  for (const Pass& pass : passes_) {
    if (node.outputs.empty() || !node.domain.empty()) return;
    try {
      if (pass.apply(*this, node)) ++counts_[pass.name];
    } catch (const Error&) {
      return;  // The node may be in a branch that is never taken. If it is run, it fails then.
    }
  }
}

void Rewriter::keep(Node node) {
  add_readers(node);
  for_each_subgraph(node, [&](Block& inner) {
    // A loop's values may change shape from one iteration to the next.
    for (const Port& port : inner.inputs) {
      if (graph_.constant(port.value) == nullptr) facts_[port.value] = {port.type.dtype};
    }
    rewrite_block(inner);
  });
  if (node.is("If")) join_branches(node, symbols_, facts_);
  if (node.is("Loop") || node.is("Scan")) take_body_dtypes(node, facts_);

  Frame& frame = frames_.back();
  const Node& kept = frame.nodes.emplace_back(std::move(node));
  for (const ValueId id : kept.outputs) {
    if (id == kAbsent) continue;
    uses_[id].producer = &kept;
    if (facts_[id].elements) frame.by_elements.emplace(hash_of(facts_[id]), id);
  }
  const size_t hash = hash_of(kept);
  if (frame.by_hash.count(hash) < kMaxLookAlikes) frame.by_hash.emplace(hash, &kept);
}

}  // namespace halcast::passes
