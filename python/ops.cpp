// Rows of the op table as functions of arrays, with NumPy's rules for dtypes.
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "python/call.hpp"
#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

using Objects = std::span<const nb::handle>;

// Python's own numbers are weak: they take the dtype of the arrays beside them.
bool is_weak(nb::handle object) {
  return PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr());
}

// Reads all but the weak objects, and returns numpy.result_type of them all.
DType read_strong(Objects objects, std::span<Argument> operands) {
  std::optional<DType> strong;
  DType weak = DType::Bool;
  for (size_t at = 0; at < objects.size(); ++at) {
    if (!is_weak(objects[at])) {
      operands[at].read(objects[at]);
      const DType dtype = operands[at].view.dtype;
      strong = strong ? promote(*strong, dtype) : dtype;
    } else if (weak != DType::Float64) {
      weak = PyFloat_CheckExact(objects[at].ptr()) ? DType::Float64 : DType::Int64;
    }
  }
  return strong && promotion_rank(*strong) >= promotion_rank(weak) ? *strong : weak;
}

// Completes read_strong.
void convert_all(Objects objects, std::span<Argument> operands, DType dtype) {
  for (size_t at = 0; at < objects.size(); ++at) {
    if (is_weak(objects[at])) operands[at].read_number(objects[at], dtype);
    convert_to(operands[at], dtype);
  }
}

struct Loop {
  Op op;
  DType dtype;
};

// What NumPy computes for `op` on operands whose common type is `dtype`.
Loop choose_loop(Op op, DType dtype) {
  if (op == Op::Div && !is_float(dtype)) return {op, DType::Float64};
  const OpInfo& info = info_of(op);
  if (contains(info.dtypes, dtype)) return {op, dtype};
  if (!is_float(dtype)) {
    switch (op) {
      case Op::Add: return {Op::Or, dtype};
      case Op::Mul: return {Op::And, dtype};
      case Op::Abs:
      case Op::Floor:
      case Op::Ceil:
      case Op::Trunc: return {Op::Cast, dtype};
      case Op::Sub:
      case Op::Neg:
      case Op::Sign: break;
      default:
        if (info.dtypes != kFloats) return {op, DType::Int8};
        if (size_of(dtype) == 1) return {op, DType::Float16};
        return {op, size_of(dtype) == 2 ? DType::Float32 : DType::Float64};
    }
  }
  fail(ErrorKind::Type, info.name, " does not take ", dtype);
}

nb::object apply(Op op, Objects objects, nb::handle out);

[[gnu::cold]] nb::object integer_reciprocal(nb::handle x, nb::handle out) {
  std::array<Argument, 2> operands;
  operands[1].read(x);
  const DType dtype = choose_loop(Op::FloorDiv, operands[1].view.dtype).dtype;
  convert_all(std::array<nb::handle, 2>{nb::int_(1), x}, operands, dtype);
  return compute(Op::Div, operands, dtype, out);
}

// An integer beyond a dtype's range compares with all of its values as an infinity does.
[[gnu::cold]] nb::object compare_beyond_range(Op op, Objects objects, nb::handle out) {
  const size_t at = is_weak(objects[0]) ? 0 : 1;
  if (is_weak(objects[1 - at])) {
    const nb::int_ order(int{objects[0] > objects[1]} - int{objects[0] < objects[1]});
    return apply(op, std::array<nb::handle, 2>{order, nb::int_(0)}, out);
  }
  const double infinity = std::numeric_limits<double>::infinity();
  const nb::float_ bound(objects[at] < nb::int_(0) ? -infinity : infinity);
  std::array<nb::handle, 2> replaced{objects[0], objects[1]};
  replaced[at] = bound;
  return apply(op, replaced, out);
}

// Signed integers and uint64 promote to float64, which is exact enough only for negative ones.
[[gnu::cold]] nb::object compare_across_signs(Op op, std::span<const Argument> operands,
                                              nb::handle out) {
  const auto compare_as = [&](DType dtype) {
    std::array<Argument, 2> copies{operands[0], operands[1]};
    for (Argument& copy : copies) convert_to(copy, dtype);
    return compute(op, copies, DType::Bool);
  };
  const nb::handle with_sign = operands[is_signed(operands[0].view.dtype) ? 0 : 1].array;
  std::array<Argument, 3> choice;
  choice[0].read(apply(Op::Less, std::array<nb::handle, 2>{with_sign, nb::int_(0)}, nb::none()));
  choice[1].read(compare_as(DType::Float64));
  choice[2].read(compare_as(DType::UInt64));
  return compute(Op::Where, choice, DType::Bool, out);
}

nb::object apply(Op op, Objects objects, nb::handle out) {
  std::array<Argument, 2> storage;
  const std::span operands(storage.data(), objects.size());
  const DType common = read_strong(objects, operands);
  if (op == Op::Reciprocal && !is_float(common)) return integer_reciprocal(objects[0], out);
  const bool compares = info_of(op).signature == Signature::Test && objects.size() == 2;
  if (compares && is_float(common) && is_integer(storage[0].view.dtype) &&
      is_integer(storage[1].view.dtype)) {
    return compare_across_signs(op, operands, out);
  }
  const Loop loop = choose_loop(op, common);
  try {
    convert_all(objects, operands, loop.dtype);
  } catch (const nb::python_error& error) {
    if (!compares || !is_integer(common) || !error.matches(PyExc_OverflowError)) throw;
    return compare_beyond_range(op, objects, out);
  }
  return compute(loop.op, operands, result_dtype(loop.op, loop.dtype), out);
}

nb::object apply_scaled(Op op, Objects objects, double alpha, nb::handle out) {
  if (alpha == 1) return apply(op, objects, out);
  std::array<Argument, 2> operands;
  const DType dtype = read_strong(objects, operands);
  convert_all(objects, operands, dtype);
  const halcast_view a = c_view(operands[0].view);
  const halcast_view b = c_view(operands[1].view);
  const auto call = op == Op::Add ? halcast_add_alpha : halcast_subtract_alpha;
  return Result(dtype, broadcast_shape_of(operands), out).fill([&](auto* context, auto* view) {
    return call(context, &a, &b, alpha, view);
  });
}

void read_truth(Argument& argument, nb::handle object) {
  argument.read(object);
  convert_to(argument, DType::Bool);
}

nb::object apply_logical(Op op, Objects objects, nb::handle out) {
  std::array<Argument, 2> operands;
  for (size_t at = 0; at < objects.size(); ++at) read_truth(operands[at], objects[at]);
  return compute(op, {operands.data(), objects.size()}, DType::Bool, out);
}

nb::object where(nb::handle condition, nb::handle x, nb::handle y, nb::handle out) {
  std::array<Argument, 3> operands;
  read_truth(operands[0], condition);
  const std::array objects{x, y};
  const auto choices = std::span(operands).subspan(1);
  const DType dtype = read_strong(objects, choices);
  convert_all(objects, choices, dtype);
  return compute(Op::Where, operands, dtype, out);
}

nb::object astype(nb::handle x, nb::handle dtype, nb::handle out) {
  Argument operand;
  operand.read(x);
  return compute(Op::Cast, {&operand, 1}, parse_dtype(dtype), out);
}

// With the signature of a NumPy ufunc.
template <auto kApply>
void bind_ufunc(nb::module_& module, const std::string& name, Op op, const std::string& doc) {
  if (info_of(op).arity == 1) {
    module.def(
        name.c_str(), [op](nb::handle x, nb::handle out) { return kApply(op, {&x, 1}, out); },
        "x"_a.none(), "out"_a = nb::none(), doc.c_str(), ParkedAtExit());
    return;
  }
  module.def(
      name.c_str(),
      [op](nb::handle x1, nb::handle x2, nb::handle out) {
        return kApply(op, std::array{x1, x2}, out);
      },
      "x1"_a.none(), "x2"_a.none(), "out"_a = nb::none(), doc.c_str(), ParkedAtExit());
}

void bind_scaled(nb::module_& module, const char* name, Op op, const char* doc) {
  module.def(
      name,
      [op](nb::handle x1, nb::handle x2, nb::handle out, double alpha) {
        return apply_scaled(op, std::array{x1, x2}, alpha, out);
      },
      "x1"_a.none(), "x2"_a.none(), "out"_a = nb::none(), nb::kw_only(), "alpha"_a = 1.0, doc,
      ParkedAtExit());
}

std::string describe(const OpInfo& info) {
  switch (info.op) {
    case Op::Sigmoid: return "1 / (1 + exp(-x)) for each element.";
    case Op::Erf: return "The error function of each element.";
    case Op::Erfc: return "1 - erf(x) for each element, accurate for large x too.";
    default: return text_of("As numpy.", info.name, ", for each element; fills `out` if given.");
  }
}

}  // namespace

void bind_ops(nb::module_& module) {
  bind_scaled(module, "add", Op::Add, "x1 + alpha * x2 for each element.");
  bind_scaled(module, "subtract", Op::Sub, "x1 - alpha * x2 for each element.");
  for (const OpInfo& info : kOps) {
    const std::string name(info.name);
    const bool is_ufunc = info.signature == Signature::Same || info.signature == Signature::Test;
    if (is_ufunc && !nb::hasattr(module, name.c_str())) {
      bind_ufunc<apply>(module, name, info.op, describe(info));
    }
  }
  for (const auto& [word, op] :
       {std::pair{"and", Op::And}, {"or", Op::Or}, {"xor", Op::Xor}, {"not", Op::Not}}) {
    bind_ufunc<apply_logical>(module, text_of("logical_", word), op,
                              text_of("Logical ", word, ", where all but zero is true."));
  }
  module.def("where", where, "condition"_a.none(), "x"_a.none(), "y"_a.none(), "out"_a = nb::none(),
             "Elements of x where the condition holds, and of y elsewhere.", ParkedAtExit());
  module.def("astype", astype, "x"_a.none(), "dtype"_a, "out"_a = nb::none(),
             "A copy of that dtype. Floats truncate and saturate to integers, and NaN gives 0.",
             ParkedAtExit());
  module.attr("cast") = module.attr("astype");
  module.attr("abs") = module.attr("absolute");
}

}  // namespace halcast::python
