#include "graph/ops/lower.hpp"

#include <algorithm>

#include "graph/ops/rule.hpp"
#include "graph/steps/bound_plan.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast {
namespace {

// A node's terms are labelled with its first output, so a plan needs no table to name a fault.
int32_t label_of(const Node& node) {
  const ValueId* first =
      std::ranges::find_if(node.outputs, [](ValueId id) { return id != kAbsent; });
  return first != node.outputs.end() ? *first : kAbsent;
}

Error with_name(const Node& node, const Error& error) {
  return {error.kind(), text_of(describe(node), ": ", error.what())};
}

// Runs `step`, and blames the node for any error but a fault, which knows its own node.
template <typename Step>
auto in_name_of(const Graph& graph, const Node& node, const Step& step) {
  try {
    return step();
  } catch (const FaultError& fault) {
    throw name_fault(graph, fault);
  } catch (const Error& error) {
    throw with_name(node, error);
  }
}

Arrays as_arrays(Array array) { return {std::move(array)}; }
Arrays as_arrays(Arrays arrays) { return arrays; }

// Array{} is an absent input. Errors leave naming the node to the caller.
Arrays lower_node(Builder& builder, const Graph& graph, const Node& node,
                  std::span<const Array> inputs, const Evaluator& evaluate) {
  const lower::Rule* rule = lower::find_rule(node);
  if (rule == nullptr) fail(ErrorKind::Unsupported, "halcast cannot run this op");
  if (inputs.size() > rule->max_inputs) {
    fail(ErrorKind::Invalid, "it has ", inputs.size(), " inputs but takes at most ",
         rule->max_inputs);
  }
  const lower::Call call{builder, node, graph.opset, graph.dialect, inputs, evaluate};
  call.input(0, rule->dtypes);
  Arrays outputs = std::visit([&](auto lower) { return as_arrays(lower(call)); }, rule->lower);
  if (node.outputs.size() > outputs.size()) {
    fail(ErrorKind::Invalid, "it has ", node.outputs.size(), " outputs but gives at most ",
         outputs.size());
  }
  outputs.resize(node.outputs.size());
  return outputs;
}

class GraphLowering {
 public:
  GraphLowering(Builder& builder, const Graph& graph, const Evaluator& evaluate)
      : builder_(builder), graph_(graph), evaluate_(evaluate), arrays_(graph.values.size()) {}

  const std::vector<Array>& arrays() const { return arrays_; }

  void bind(ValueId id, const Array& array) {
    if (id != kAbsent) arrays_[id] = array;
  }

  std::vector<Array> lower_block(const Block& block) {
    for (const Node& node : block.nodes) {
      builder_.set_label(label_of(node));
      if (node.is("If")) {
        bind_outputs(node, lower_block(in_name_of(graph_, node, [&] { return branch_of(node); })));
      } else {
        bind_outputs(node, in_name_of(graph_, node, [&] {
                       return lower_node(builder_, graph_, node, inputs_of(node), evaluate_);
                     }));
      }
    }
    std::vector<Array> outputs;
    outputs.reserve(block.outputs.size());
    for (const Port& output : block.outputs) outputs.push_back(array_of(output.value));
    return outputs;
  }

 private:
  const Array& array_of(ValueId id) {
    if (id == kAbsent) fail(ErrorKind::Invalid, "an output has no value");
    if (arrays_[id].builder == nullptr) {
      const Tensor* constant = graph_.constant(id);
      if (constant == nullptr) {
        fail(ErrorKind::Invalid, "value \"", graph_.values[id].name, "\" is not defined");
      }
      arrays_[id] = builder_.constant(*constant);
    }
    return arrays_[id];
  }

  Arrays inputs_of(const Node& node) {
    Arrays inputs;
    for (const ValueId id : node.inputs) inputs.push_back(id == kAbsent ? Array{} : array_of(id));
    return inputs;
  }

  void bind_outputs(const Node& node, std::span<const Array> outputs) {
    for (size_t at = 0; at < outputs.size(); ++at) bind(node.outputs[at], outputs[at]);
  }

  std::reference_wrapper<const Block> branch_of(const Node& node) {
    const Arrays inputs = inputs_of(node);
    const lower::Call call{builder_, node, graph_.opset, graph_.dialect, inputs, evaluate_};
    const std::string_view name = call.read_integer(0, kBool) != 0 ? "then_branch" : "else_branch";
    const Block& branch = node.get<Block>(name);
    if (branch.outputs.size() != node.outputs.size()) {
      fail(ErrorKind::Invalid, "it has ", node.outputs.size(), " outputs but its ", name, " has ",
           branch.outputs.size());
    }
    return branch;
  }

  Builder& builder_;
  const Graph& graph_;
  const Evaluator& evaluate_;
  std::vector<Array> arrays_;  // By ValueId.
};

std::vector<Tensor> run_constants(const Builder& builder, std::span<const Array> arrays,
                                  const PlanOptions& options, size_t memory_limit = 0) {
  // What runs once is not worth compiling.
  const BoundPlan bound =
      bind_plan(builder, arrays, {options.catalogue, nullptr, options.fuse}, memory_limit);
  std::vector<Tensor> tensors;
  SmallVector<void*, 2> addresses;
  for (const Array& array : arrays) {
    addresses.push_back(tensors.emplace_back(array.dtype, array.shape).data());
  }
  run(bound.plan, {}, addresses);
  return tensors;
}

// Whether rounding leaves each element of a held array as it is.
bool rounds_exactly(const Array& held, const PlanOptions& options) {
  const Array kept = equal(rounded(held), held) | is_nan(held);
  const Array all = reduce(Op::Min, reshape(kept, {kept.size()}), Dims{0}, false);
  return run_constants(*held.builder, {&all, 1}, options)[0].elements<bool>()[0];
}

}  // namespace

Tensor evaluate_constant(const Array& array, const PlanOptions& options, size_t memory_limit) {
  return run_constants(*array.builder, {&array, 1}, options, memory_limit)[0];
}

std::vector<Array> lower_graph(Builder& builder, const Graph& graph, std::span<const Array> inputs,
                               const Evaluator& evaluate, std::vector<Array>* values) {
  GraphLowering lowering(builder, graph, evaluate);
  for (size_t at = 0; at < inputs.size(); ++at) lowering.bind(graph.inputs[at].value, inputs[at]);
  std::vector<Array> outputs = lowering.lower_block(graph);
  for (Array& output : outputs) output = rounded(output);
  if (values != nullptr) *values = lowering.arrays();
  return outputs;
}

Error name_fault(const Graph& graph, const FaultError& fault) {
  Error error(fault.kind(), fault.what());
  for_each_node(graph, [&](const Node& node) {
    if (fault.label() != kAbsent && label_of(node) == fault.label()) error = with_name(node, fault);
  });
  return error;
}

std::optional<std::vector<Tensor>> evaluate_node(
    const Graph& graph, const Node& node, std::span<const Tensor* const> inputs, bool may_round,
    const std::function<bool(std::span<const Array>)>& accept) {
  const PlanOptions options{.catalogue = &default_catalogue()};
  Builder builder;
  Arrays arrays;
  for (const Tensor* input : inputs) {
    arrays.push_back(input != nullptr ? builder.constant(*input) : Array{});
  }
  Arrays outputs = lower_node(builder, graph, node, arrays, [&](const Array& array) {
    return evaluate_constant(array, options);
  });
  if (!accept(outputs)) return std::nullopt;
  for (Array& output : outputs) {
    if (is_held(output) && !may_round && !rounds_exactly(output, options)) return std::nullopt;
    output = rounded(output);
  }
  return run_constants(builder, outputs, options);
}

}  // namespace halcast
