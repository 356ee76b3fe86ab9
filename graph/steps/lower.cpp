#include "graph/steps/lower.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_set>
#include <utility>

#include "graph/ops/row.hpp"
#include "graph/steps/evaluate.hpp"

namespace halcast {
namespace {

// How many of an argument's elements a plan takes as numbers: all of them, or none.
int64_t numbers_in(const StepCall& call, size_t at) {
  const int64_t most = call.context.cut.roles[call.step.inputs[at]].numbers;
  const int64_t count = most == 0 ? 0 : element_count(call.arguments[at].view->shape);
  return count <= most ? count : 0;
}

// The bits of an element, or for an int32 its value.
int64_t element_of(const TensorView& view, int64_t position) {
  int64_t offset = view.strides.empty() ? position : 0;
  for (size_t axis = view.strides.size(); axis-- > 0; position /= view.shape[axis]) {
    offset += position % view.shape[axis] * view.strides[axis];
  }
  int64_t bits = 0;
  const int size = size_of(view.dtype);
  std::memcpy(&bits, static_cast<const std::byte*>(view.data) + offset * size, size);
  return view.dtype == DType::Int32 ? static_cast<int32_t>(bits) : bits;
}

class Lowering {
 public:
  Lowering(const StepCall& call, Ints numbers, LoweredStep& lowered)
      : call_(call),
        context_(call.context),
        graph_(context_.graph),
        roles_(context_.cut.roles),
        numbers_(numbers),
        tape_(lowered.tape),
        builder_(lowered.builder),
        values_(lowered.values) {
    for (size_t at = 0; at < call.arguments.size(); ++at) {
      if (call.arguments[at].view != nullptr) values_[call.step.inputs[at]] = argument(at);
    }
    if (call.step.kind == Step::Kind::Opaque) return;
    for (const Node* node : call.step.nodes) {
      if (call.needs(first_output(*node))) lower(*node);
    }
  }

  Arrays operands_of(const Node& opaque) { return apply(opaque, &Lowering::read); }

  // As `value`, but a derived constant is lowered on demand, and may be replaced by its elements.
  const Array& read(ValueId id) {
    if (id == kAbsent) fail(ErrorKind::Invalid, "an output has no value");
    if (roles_.is_derived_constant(id) && settled_.insert(id).second) {
      lower_makers(id);
      if (!builder_.is_general())
        values_[id] = context_.constants.settle(id, value(id), evaluator_);
    }
    return value(id);
  }

 private:
  // Takes the tape's numbers in the order of StepCall::key.
  Array argument(size_t at) {
    const auto& [view, dtype] = call_.arguments[at];
    const int64_t count = numbers_in(call_, at);
    // Extents that the model fixes are known numbers, which allows shortcuts.
    const Shape* const declared = roles_[call_.step.inputs[at]].declared;
    const auto is_fixed = [&](size_t axis) {
      return count > 0 ||
             (declared != nullptr && axis < declared->size() && (*declared)[axis].is_fixed());
    };
    Sizes shape;
    for (const int64_t extent : view->shape) {
      shape.push_back(is_fixed(shape.size()) ? tape_.fixed(extent) : tape_.extent(extent));
    }
    const Sizes strides = tape_.extents(view->strides);
    const Array array = count > 0
                            ? reshape(numbers(view->dtype, count), shape)
                            : builder_.input(static_cast<int>(at), view->dtype, shape, strides);
    return view->dtype == DType::Float32 ? held_as(array, dtype) : cast(array, dtype);
  }

  // From the key, and not from the caller's memory, which another thread may have changed since.
  Array numbers(DType dtype, int64_t count) {
    const Ints elements = numbers_.subspan(tape_.number_count(), count);
    if (contains(kIndices, dtype) && count <= int64_t{ops::kMaxListLength}) {
      Sizes values;
      for (const int64_t element : elements) values.push_back(tape_.number(element));
      return builder_.integers(values, dtype);
    }
    const Tensor tensor(dtype, {count});
    const int size = size_of(dtype);
    for (int64_t at = 0; at < count; ++at) {
      const int64_t bits = tape_.fixed(elements[at]);
      std::memcpy(static_cast<std::byte*>(tensor.data()) + at * size, &bits, size);
    }
    return builder_.constant(tensor);
  }

  const Array& value(ValueId id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    const Tensor* constant = graph_.constant(id);
    if (constant == nullptr) throw undefined(graph_, id);
    return values_[id] = builder_.constant(*constant);
  }

  // The nodes that make a value from constants, as far as they are not yet lowered.
  void lower_makers(ValueId wanted) {
    std::map<int32_t, const Node*> makers;
    for (ValueIds pending{wanted}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      if (!roles_.is_derived_constant(id) || values_.contains(id)) continue;
      const ValueRole& role = roles_[id];
      if (makers.emplace(role.order, role.maker).second) pending.append(role.maker->inputs);
    }
    for (const auto& [order, node] : makers) lower(*node, &Lowering::value);
  }

  using Reader = const Array& (Lowering::*)(ValueId);

  Arrays apply(const Node& node, Reader input) {
    Arrays inputs;
    for (const ValueId id : node.inputs) {
      if (id != kAbsent && !roles_.is_constant(id) && !values_.contains(id))
        throw with_name(node, undefined(graph_, id));
      inputs.push_back(id == kAbsent ? Array{} : (this->*input)(id));
    }
    // So that a plan needs no table to name a fault.
    builder_.set_label(first_output(node));
    const ops::Call call(graph_, node, builder_, inputs, evaluator_);
    Arrays outputs;
    const Block* branch = nullptr;
    try {
      if (node.is("If")) {
        branch = &branch_of(node, call.read_size(0, kBool) != 0);
      } else {
        outputs = ops::lower(call);
      }
    } catch (const FaultError&) {
      throw;  // It knows its own node.
    } catch (const Error& error) {
      throw with_name(node, error);
    }
    return branch != nullptr ? lower_branch(*branch) : outputs;
  }

  void lower(const Node& node, Reader input = &Lowering::read) {
    Arrays outputs = apply(node, input);
    for (size_t at = 0; at < outputs.size(); ++at) {
      if (node.outputs[at] != kAbsent) values_[node.outputs[at]] = std::move(outputs[at]);
    }
  }

  Arrays lower_branch(const Block& branch) {
    for (const Node& node : branch.nodes) {
      if (!roles_.is_derived_constant(first_output(node))) lower(node);
    }
    Arrays outputs;
    for (const Port& output : branch.outputs) outputs.push_back(read(output.value));
    return outputs;
  }

  const StepCall& call_;
  const StepContext& context_;
  const Graph& graph_;
  const Roles& roles_;
  Ints numbers_;
  Tape& tape_;
  Builder& builder_;
  std::unordered_map<ValueId, Array>& values_;
  std::unordered_set<ValueId> settled_;
  const Evaluator evaluator_ = [this](const Array& array) {
    return evaluate(array, context_.options, context_.memory_limit, call_.parallel, call_.poll);
  };
};

}  // namespace

PlanKey StepCall::key() const {
  PlanKey call;
  call.key.push_back(std::ssize(selection));
  for (const size_t output : selection) call.key.push_back(static_cast<int64_t>(output));
  for (size_t at = 0; at < arguments.size(); ++at) {
    const auto& [view, dtype] = arguments[at];
    if (view == nullptr) continue;
    call.add(view->dtype, view->shape, view->strides, static_cast<uint8_t>(dtype));
    if (!step.reads_numbers || context.cut.roles[step.inputs[at]].numbers == 0) continue;
    const int64_t count = numbers_in(*this, at);
    call.key.push_back(count);
    for (int64_t position = 0; position < count; ++position)
      call.numbers.push_back(element_of(*view, position));
  }
  return call;
}

std::unique_ptr<CachedPlan> StepCall::make_plan(const PlanKey& key) const {
  LoweredStep lowered(*this, key, /*general=*/false);
  return std::make_unique<CachedPlan>(key, std::move(lowered.tape), lowered.builder,
                                      lowered.outputs, context.options, lowered.dtypes);
}

LoweredStep::LoweredStep(const StepCall& call, const PlanKey& key, bool general)
    : builder(call.context.options.machine, general) {
  Lowering lowering(call, key.numbers, *this);
  const auto add = [&](Array array) {
    dtypes.emplace_back(static_cast<int>(array.dtype));
    if (is_held(array)) array = call.is_last ? rounded(array) : cast(array, DType::Float32);
    outputs.push_back({std::move(array)});
  };
  if (call.step.kind == Step::Kind::Opaque) {
    std::ranges::for_each(lowering.operands_of(*call.step.nodes[0]), add);
  } else if (!call.is_last || call.selection.empty()) {
    for (const ValueId id : call.step.outputs) {
      if (call.needs(id)) add(lowering.read(id));
    }
  } else {
    for (const size_t place : call.selection) add(lowering.read(call.step.outputs[place]));
  }
}

const Block& branch_of(const Node& node, bool condition) {
  const std::string_view name = condition ? "then_branch" : "else_branch";
  const Block& branch = node.get<Block>(name);
  if (branch.outputs.size() != node.outputs.size()) {
    fail(ErrorKind::Invalid, "it has ", node.outputs.size(), " outputs but its ", name, " has ",
         branch.outputs.size());
  }
  return branch;
}

Error undefined(const Graph& graph, ValueId id) {
  return {ErrorKind::Invalid, text_of("value \"", graph.values[id].name, "\" is not defined")};
}

Error with_name(const Node& node, const Error& error) {
  return {error.kind(), text_of(describe(node), ": ", error.what())};
}

Error name_fault(const Graph& graph, const FaultError& fault) {
  Error error(fault.kind(), fault.what());
  for_each_node(graph, [&](const Node& node) {
    if (fault.label() != kAbsent && first_output(node) == fault.label())
      error = with_name(node, fault);
  });
  return error;
}

}  // namespace halcast
