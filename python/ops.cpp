// Rows of the op table as functions of arrays.
#include <span>
#include <string>

#include "graph/plan_cache.hpp"
#include "python/arrays.hpp"
#include "python/bindings.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/ops.hpp"
#include "runtime/plan/builder.hpp"

namespace halcast::python {
namespace {

// As in NumPy, an op that is for floats alone takes any other dtype as the least float to hold it.
DType computed_as(Op op, DType dtype) {
  if (info_of(op).dtypes != kFloats || is_float(dtype)) return dtype;
  if (size_of(dtype) == 1) return DType::Float16;
  return size_of(dtype) == 2 ? DType::Float32 : DType::Float64;
}

BoundPlan plan_op(Op op, std::span<const Argument> arguments) {
  Builder builder;
  SmallVector<Array, kMaxArity> operands;
  for (const Argument& argument : arguments) {
    const TensorView& view = argument.view;
    const int slot = static_cast<int>(operands.size());
    operands.push_back(cast(builder.input(slot, view.dtype, view.shape, view.strides),
                            computed_as(op, view.dtype)));
  }
  const Array result = map(op, operands);
  return bind_plan(builder, {&result, 1}, {.catalogue = &default_catalogue()});
}

nb::object apply(Op op, std::initializer_list<nb::handle> objects) {
  static auto* const cache = new PlanCache;  // Threads may still be running at exit.
  SmallVector<Argument, kMaxArity> arguments;
  SmallVector<const void*, kMaxArity> inputs;
  PlanKey key{static_cast<int64_t>(op)};
  for (const nb::handle object : objects) {
    Argument& argument = arguments.emplace_back();
    argument.read(object);
    append_layout(key, argument.view);
    inputs.push_back(argument.view.data);
  }
  SharedPlan bound = cache->find(key);
  if (!bound) bound = cache->insert(key, plan_op(op, arguments));

  void* output = nullptr;
  nb::object result = new_array(bound->outputs[0], output);
  without_gil_unless(bound->quick, [&] { run(bound->plan, inputs, {&output, 1}); });
  return result;
}

void bind_unary(nb::module_& module, Op op, const char* doc) {
  module.def(
      std::string(info_of(op).name).c_str(), [op](nb::handle x) { return apply(op, {x}); },
      nb::arg().none(), doc);
}

}  // namespace

void bind_ops(nb::module_& module) {
  bind_unary(module, Op::Log2, "The base-2 logarithm of each element; exact on powers of two.");
}

}  // namespace halcast::python
