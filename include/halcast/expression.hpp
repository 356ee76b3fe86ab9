// Fused expressions, written in C++. They need halcast::graph alone, and throw halcast::Error.
//
//   ExpressionBuilder builder;
//   const Expression x = builder.input("x", DType::Float32);
//   const Session session = builder.prepare(where(x > 0, x, 0.1 * x));
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "halcast/session.hpp"
#include "halcast/tensor.hpp"

namespace halcast {

// A tensor that is yet to be computed. Its dtype is known now, and its shape when it is run.
class Expression {
 public:
  // An expression, or a number, which takes the dtype of the expression that it is combined with.
  class Operand;

  // There is no move, so that an expression is never empty.
  Expression(const Expression&) = default;
  Expression& operator=(const Expression&) = default;

  DType dtype() const { return dtype_; }

 private:
  friend class ExpressionBuilder;
  friend struct ExpressionNodes;
  Expression(std::shared_ptr<Graph> graph, int32_t value, DType dtype);

  std::shared_ptr<Graph> graph_;
  int32_t value_;
  DType dtype_;
};

class Expression::Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(const Expression& expression) : value_(expression) {}
  Operand(std::signed_integral auto number) : value_(int64_t{number}) {}
  Operand(std::unsigned_integral auto number) : value_(uint64_t{number}) {}
  Operand(std::floating_point auto number) : value_(double{number}) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend struct ExpressionNodes;
  std::variant<Expression, int64_t, uint64_t, double> value_;
};

struct NamedExpression {
  std::string name;
  Expression expression;
};

// One thread at a time may use a builder and its expressions. Its sessions are independent of it.
class ExpressionBuilder {
 public:
  ExpressionBuilder();
  ExpressionBuilder(const ExpressionBuilder&) = delete;
  ExpressionBuilder& operator=(const ExpressionBuilder&) = delete;

  // Of any shape. A session takes all the inputs, in the order of these calls.
  Expression input(std::string name, DType dtype);
  // Shares the tensor's elements, which must not change afterwards.
  Expression constant(Tensor tensor);

  // The one output is called "result".
  Session prepare(const Expression& result, const SessionOptions& options = {}) const;
  Session prepare(const std::vector<NamedExpression>& outputs,
                  const SessionOptions& options = {}) const;

 private:
  std::shared_ptr<Graph> graph_;
};

// Operands broadcast, and must have one dtype. Each op has the meaning that ONNX gives it.
Expression operator+(const Expression::Operand& a, const Expression::Operand& b);
Expression operator-(const Expression::Operand& a, const Expression::Operand& b);
Expression operator*(const Expression::Operand& a, const Expression::Operand& b);
Expression operator/(const Expression::Operand& a, const Expression::Operand& b);
// With the sign of `a`, as in C++.
Expression operator%(const Expression::Operand& a, const Expression::Operand& b);
Expression operator-(const Expression& x);
Expression pow(const Expression::Operand& a, const Expression::Operand& b);
Expression minimum(const Expression::Operand& a, const Expression::Operand& b);
Expression maximum(const Expression::Operand& a, const Expression::Operand& b);
Expression clip(const Expression& x, const Expression::Operand& low,
                const Expression::Operand& high);

Expression operator==(const Expression::Operand& a, const Expression::Operand& b);
Expression operator!=(const Expression::Operand& a, const Expression::Operand& b);
Expression operator<(const Expression::Operand& a, const Expression::Operand& b);
Expression operator<=(const Expression::Operand& a, const Expression::Operand& b);
Expression operator>(const Expression::Operand& a, const Expression::Operand& b);
Expression operator>=(const Expression::Operand& a, const Expression::Operand& b);

// Logical on bool, and bitwise on integers.
Expression operator&(const Expression::Operand& a, const Expression::Operand& b);
Expression operator|(const Expression::Operand& a, const Expression::Operand& b);
Expression operator^(const Expression::Operand& a, const Expression::Operand& b);
Expression operator~(const Expression& x);

// At least one of `a` and `b` must be an expression.
Expression where(const Expression& condition, const Expression::Operand& a,
                 const Expression::Operand& b);
Expression cast(const Expression& x, DType dtype);

Expression abs(const Expression& x);
Expression floor(const Expression& x);
Expression ceil(const Expression& x);
Expression rint(const Expression& x);  // Ties go to even.
Expression sqrt(const Expression& x);
Expression exp(const Expression& x);
Expression log(const Expression& x);
Expression sin(const Expression& x);
Expression cos(const Expression& x);
Expression tanh(const Expression& x);
Expression erf(const Expression& x);
Expression sigmoid(const Expression& x);
Expression is_nan(const Expression& x);

// No axes means all of them. Reduced axes stay with an extent of 1, unless `keep_axes` is false.
Expression reduce_sum(const Expression& x, const Dims& axes = {}, bool keep_axes = true);
Expression reduce_mean(const Expression& x, const Dims& axes = {}, bool keep_axes = true);
Expression reduce_min(const Expression& x, const Dims& axes = {}, bool keep_axes = true);
Expression reduce_max(const Expression& x, const Dims& axes = {}, bool keep_axes = true);

// As NumPy's `take`.
Expression take(const Expression& x, const Expression& indices, int64_t axis = 0);

}  // namespace halcast
