// Each operator appends one node to the builder's Graph, so a session does all the rest.
#include "halcast/expression.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/ir/graph.hpp"
#include "graph/ops/row.hpp"
#include "graph/passes/remove_dead_nodes.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

using Attributes = std::vector<Attribute>;
using Argument = Expression::Operand;

void require_fit(std::integral auto number, DType dtype) {
  if (is_float(dtype)) return;
  const int bits = dtype == DType::Bool ? 1 : 8 * size_of(dtype) - (is_signed(dtype) ? 1 : 0);
  const uint64_t most = std::numeric_limits<uint64_t>::max() >> (64 - bits);
  const int64_t least = is_signed(dtype) ? -static_cast<int64_t>(most) - 1 : 0;
  if (std::cmp_less(number, least) || std::cmp_greater(number, most)) {
    fail(ErrorKind::Type, "the number ", number, " does not fit ", dtype,
         "; cast the other operand to a wider dtype");
  }
}

void require_fit(double number, DType dtype) {
  if (is_float(dtype)) return;
  fail(ErrorKind::Type, "the number ", std::to_string(number),
       " is a float, but the other operand is ", dtype, "; cast that to a float dtype");
}

void require_new_name(const std::vector<Port>& ports, const std::string& name) {
  if (std::ranges::find(ports, name, &Port::name) == ports.end()) return;
  fail(ErrorKind::Invalid, "the name \"", name, "\" is used twice");
}

}  // namespace

// What needs the insides of an expression.
struct ExpressionNodes {
  static ValueId value_in(const Graph& graph, const Expression& x) {
    if (x.graph_.get() != &graph) fail(ErrorKind::Invalid, "an expression is from another builder");
    return x.value_;
  }

  static Expression append(const char* op, const std::vector<Expression>& operands, DType result,
                           Attributes attributes = {}) {
    const Expression& first = operands.front();
    if (!contains(ops::find_row({.op_type = op})->dtypes, first.dtype_)) {
      fail(ErrorKind::Type, op, " does not take ", first.dtype_, "; cast the operand");
    }
    Graph& graph = *first.graph_;
    ValueIds values;
    for (const Expression& operand : operands) values.push_back(value_in(graph, operand));
    return {first.graph_, graph.add_node(op, std::move(values), std::move(attributes)), result};
  }

  static Expression constant(const Expression& peer, Tensor tensor) {
    const DType dtype = tensor.dtype();
    return {peer.graph_, peer.graph_->add_constant(std::move(tensor)), dtype};
  }

  static Expression like(const Expression& peer, const Expression& x) {
    if (x.dtype_ == peer.dtype_) return x;
    fail(ErrorKind::Type, "the operands are ", peer.dtype_, " and ", x.dtype_,
         "; cast one of them");
  }

  // Constant folding does the cast.
  template <typename Number>
  static Expression like(const Expression& peer, Number number) {
    constexpr DType kDType = std::floating_point<Number>    ? DType::Float64
                             : std::signed_integral<Number> ? DType::Int64
                                                            : DType::UInt64;
    require_fit(number, peer.dtype_);
    return cast(constant(peer, tensor_of(kDType, {}, &number)), peer.dtype_);
  }

  // Both operands, as expressions of one dtype.
  static std::vector<Expression> unify(const char* op, const Argument& a, const Argument& b) {
    const Expression* peer = std::get_if<Expression>(&a.value_);
    if (peer == nullptr) peer = std::get_if<Expression>(&b.value_);
    if (peer == nullptr)
      fail(ErrorKind::Type, op, ": two numbers have no dtype; make one a constant");
    const auto convert = [&](const auto& operand) { return like(*peer, operand); };
    return with_context(
        [&] { return op; },
        [&] { return std::vector{std::visit(convert, a.value_), std::visit(convert, b.value_)}; });
  }
};

namespace {

using Nodes = ExpressionNodes;

Expression unary(const char* op, const Expression& x) { return Nodes::append(op, {x}, x.dtype()); }

Expression binary(const char* op, const Argument& a, const Argument& b,
                  Attributes attributes = {}) {
  const std::vector<Expression> operands = Nodes::unify(op, a, b);
  return Nodes::append(op, operands, operands[0].dtype(), std::move(attributes));
}

Expression comparison(const char* op, const Argument& a, const Argument& b) {
  return Nodes::append(op, Nodes::unify(op, a, b), DType::Bool);
}

Expression logic(const char* on_bool, const char* on_integers, const Argument& a,
                 const Argument& b) {
  const std::vector<Expression> operands = Nodes::unify(on_bool, a, b);
  const DType dtype = operands[0].dtype();
  return Nodes::append(dtype == DType::Bool ? on_bool : on_integers, operands, dtype);
}

Expression reduction(const char* op, const Expression& x, const Dims& axes, bool keep_axes) {
  return Nodes::append(op, {x, Nodes::constant(x, int64_list(axes))}, x.dtype(),
                       {{"keepdims", int64_t{keep_axes}}});
}

}  // namespace

Expression::Expression(std::shared_ptr<Graph> graph, int32_t value, DType dtype)
    : graph_(std::move(graph)), value_(value), dtype_(dtype) {}

ExpressionBuilder::ExpressionBuilder() : graph_(std::make_shared<Graph>()) {}

Expression ExpressionBuilder::input(std::string name, DType dtype) {
  require_new_name(graph_->inputs, name);
  return {graph_, graph_->add_input(std::move(name), {dtype}), dtype};
}

Expression ExpressionBuilder::constant(Tensor tensor) {
  const DType dtype = tensor.dtype();
  return {graph_, graph_->add_constant(std::move(tensor)), dtype};
}

Session ExpressionBuilder::prepare(const Expression& result, const SessionOptions& options) const {
  return prepare({{"result", result}}, options);
}

Session ExpressionBuilder::prepare(const std::vector<NamedExpression>& outputs,
                                   const SessionOptions& options) const {
  if (outputs.empty()) fail(ErrorKind::Invalid, "there are no outputs to prepare");
  Graph graph = *graph_;
  for (const auto& [name, expression] : outputs) {
    require_new_name(graph.outputs, name);
    graph.add_output(name, Nodes::value_in(*graph_, expression), {expression.dtype()});
  }
  remove_dead_nodes(graph);
  return Session(std::move(graph), options);
}

Expression operator+(const Argument& a, const Argument& b) { return binary("Add", a, b); }
Expression operator-(const Argument& a, const Argument& b) { return binary("Sub", a, b); }
Expression operator*(const Argument& a, const Argument& b) { return binary("Mul", a, b); }
Expression operator/(const Argument& a, const Argument& b) { return binary("Div", a, b); }
Expression operator%(const Argument& a, const Argument& b) {
  return binary("Mod", a, b, {{"fmod", int64_t{1}}});
}
Expression operator-(const Expression& x) { return unary("Neg", x); }
Expression pow(const Argument& a, const Argument& b) { return binary("Pow", a, b); }
Expression minimum(const Argument& a, const Argument& b) { return binary("Min", a, b); }
Expression maximum(const Argument& a, const Argument& b) { return binary("Max", a, b); }
Expression clip(const Expression& x, const Argument& low, const Argument& high) {
  return minimum(maximum(x, low), high);
}

Expression operator==(const Argument& a, const Argument& b) { return comparison("Equal", a, b); }
Expression operator<(const Argument& a, const Argument& b) { return comparison("Less", a, b); }
Expression operator<=(const Argument& a, const Argument& b) {
  return comparison("LessOrEqual", a, b);
}
Expression operator>(const Argument& a, const Argument& b) { return comparison("Greater", a, b); }
Expression operator>=(const Argument& a, const Argument& b) {
  return comparison("GreaterOrEqual", a, b);
}
Expression operator!=(const Argument& a, const Argument& b) { return ~(a == b); }

Expression operator&(const Argument& a, const Argument& b) {
  return logic("And", "BitwiseAnd", a, b);
}
Expression operator|(const Argument& a, const Argument& b) {
  return logic("Or", "BitwiseOr", a, b);
}
Expression operator^(const Argument& a, const Argument& b) {
  return logic("Xor", "BitwiseXor", a, b);
}
Expression operator~(const Expression& x) {
  return unary(x.dtype() == DType::Bool ? "Not" : "BitwiseNot", x);
}

Expression where(const Expression& condition, const Argument& a, const Argument& b) {
  const std::vector<Expression> choices = Nodes::unify("Where", a, b);
  return Nodes::append("Where", {condition, choices[0], choices[1]}, choices[0].dtype());
}

Expression cast(const Expression& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return Nodes::append("Cast", {x}, dtype, {{"to", int64_t{onnx_code_of(dtype)}}});
}

Expression abs(const Expression& x) { return unary("Abs", x); }
Expression floor(const Expression& x) { return unary("Floor", x); }
Expression ceil(const Expression& x) { return unary("Ceil", x); }
Expression rint(const Expression& x) { return unary("Round", x); }
Expression sqrt(const Expression& x) { return unary("Sqrt", x); }
Expression exp(const Expression& x) { return unary("Exp", x); }
Expression log(const Expression& x) { return unary("Log", x); }
Expression sin(const Expression& x) { return unary("Sin", x); }
Expression cos(const Expression& x) { return unary("Cos", x); }
Expression tanh(const Expression& x) { return unary("Tanh", x); }
Expression erf(const Expression& x) { return unary("Erf", x); }
Expression sigmoid(const Expression& x) { return unary("Sigmoid", x); }
Expression is_nan(const Expression& x) { return Nodes::append("IsNaN", {x}, DType::Bool); }

Expression reduce_sum(const Expression& x, const Dims& axes, bool keep_axes) {
  return reduction("ReduceSum", x, axes, keep_axes);
}
Expression reduce_mean(const Expression& x, const Dims& axes, bool keep_axes) {
  return reduction("ReduceMean", x, axes, keep_axes);
}
Expression reduce_min(const Expression& x, const Dims& axes, bool keep_axes) {
  return reduction("ReduceMin", x, axes, keep_axes);
}
Expression reduce_max(const Expression& x, const Dims& axes, bool keep_axes) {
  return reduction("ReduceMax", x, axes, keep_axes);
}

Expression take(const Expression& x, const Expression& indices, int64_t axis) {
  return Nodes::append("Gather", {x, indices}, x.dtype(), {{"axis", axis}});
}

}  // namespace halcast
