#include "halcast/expression.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace halcast {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename T>
std::vector<T> values_of(const Tensor& tensor) {
  return {tensor.elements<T>().begin(), tensor.elements<T>().end()};
}

auto fails_with(const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); }

class ExpressionTest : public testing::Test {
 protected:
  ExpressionBuilder builder;
  const Expression a = builder.input("a", DType::Float32);
};

TEST_F(ExpressionTest, RunsFusedOnAnyShape) {
  const Expression b = builder.input("b", DType::Float32);
  const Expression s = builder.input("s", DType::Float32);
  constexpr int64_t kColumns = 1000;
  constexpr int64_t kMostRows = 500;
  // The limit leaves no room for an intermediate value of full size.
  const Session session = builder.prepare(
      where(a > b, a * s + 1, 0), {.threads = 1, .memory_limit = kMostRows * kColumns * 9 / 2});
  for (const int64_t rows : {int64_t{0}, int64_t{3}, kMostRows}) {
    std::vector<float> as(rows * kColumns), bs(kColumns), expected;
    float scale = 0.5F;
    for (int64_t at = 0; at < kColumns; ++at) bs[at] = static_cast<float>(at % 7);
    for (int64_t at = 0; at < std::ssize(as); ++at) {
      as[at] = static_cast<float>(at % 11);
      expected.push_back(as[at] > bs[at % kColumns] ? as[at] * scale + 1 : 0);
    }
    const auto outputs = session.run({{"a", {as.data(), DType::Float32, {rows, kColumns}}},
                                      {"b", {bs.data(), DType::Float32, {kColumns}}},
                                      {"s", {&scale, DType::Float32, {}}}});
    EXPECT_THAT(outputs[0].shape(), ElementsAre(rows, kColumns));
    EXPECT_EQ(values_of<float>(outputs[0]), expected);
  }
}

TEST_F(ExpressionTest, OperatorsAndFunctionsMatchTheirScalarForms) {
  float x = 2.5F;
  const Expression n = cast(a, DType::Int32);
  // clang-format off
  const std::vector<std::pair<Expression, double>> cases{
      {1 - a, -1.5}, {5 / a, 2}, {-a % 2, -0.5}, {pow(a, 2), 6.25}, {clip(a, 0, 1), 1},
      {minimum(a, 3), x}, {maximum(a, 3), 3}, {a == x, 1}, {a != x, 0}, {a < x, 0}, {a <= x, 1},
      {a >= 3, 0}, {(a > 0) & (a > 3), 0}, {(a > 0) | (a > 3), 1}, {(a > 0) ^ true, 0},
      {n & 3, 2}, {n | 1, 3}, {n ^ 6, 4}, {~n, -3}, {-7 % n, -1}, {-7 / n, -3}, {abs(-a), x},
      {floor(a), 2}, {ceil(a), 3}, {rint(a), 2}, {sqrt(a), std::sqrt(x)}, {exp(a), std::exp(x)},
      {log(a), std::log(x)}, {sin(a), std::sin(x)}, {cos(a), std::cos(x)}, {erf(a), std::erf(x)},
      {tanh(a), std::tanh(x)}, {sigmoid(a), 1 / (1 + std::exp(-x))}, {is_nan(log(-a)), 1},
      {cast(a, DType::Float16) * 0.5, 1.25}};
  // clang-format on
  for (size_t at = 0; at < cases.size(); ++at) {
    const Session session = builder.prepare(cast(cases[at].first, DType::Float32));
    const auto outputs = session.run({{"a", {&x, DType::Float32, {}}}});
    EXPECT_FLOAT_EQ(values_of<float>(outputs[0])[0], static_cast<float>(cases[at].second)) << at;
  }
}

TEST_F(ExpressionTest, ReducesAndGathersIntoSeveralOutputs) {
  const Tensor last(DType::Int64, {});
  last.elements<int64_t>()[0] = -1;
  const Session session = builder.prepare({{"centred", a - reduce_mean(a, {-1})},
                                           {"total", reduce_sum(a, {}, false)},
                                           {"range", reduce_max(a, {0}) - reduce_min(a, {0})},
                                           {"last", take(a, builder.constant(last), 1)}});
  std::vector<float> values{1, 3, 10, 20};
  const auto outputs = session.run({{"a", {values.data(), DType::Float32, {2, 2}}}});
  EXPECT_THAT(values_of<float>(outputs[0]), ElementsAre(-1, 1, -5, 5));
  EXPECT_THAT(values_of<float>(outputs[1]), ElementsAre(34));
  EXPECT_THAT(outputs[1].shape(), ElementsAre());
  EXPECT_THAT(values_of<float>(outputs[2]), ElementsAre(9, 17));
  EXPECT_THAT(values_of<float>(outputs[3]), ElementsAre(3, 20));
}

TEST_F(ExpressionTest, RefusesMistakesWhereTheyAreWritten) {
  const Expression n = builder.input("n", DType::UInt8);
  ExpressionBuilder other;
  EXPECT_THAT([&] { a + n; }, fails_with("Add: the operands are float32 and uint8"));
  EXPECT_THAT([&] { n + 256; }, fails_with("256 does not fit uint8"));
  EXPECT_THAT([&] { n + -1; }, fails_with("-1 does not fit uint8"));
  EXPECT_THAT([&] { n / 0.5; }, fails_with("is a float"));
  EXPECT_THAT([&] { exp(n); }, fails_with("Exp does not take uint8"));
  EXPECT_THAT([&] { where(a, a, 0); }, fails_with("Where does not take float32"));
  EXPECT_THAT([&] { where(a > 0, 1, 0); }, fails_with("two numbers"));
  EXPECT_THAT([&] { builder.input("a", DType::Bool); }, fails_with("\"a\" is used twice"));
  EXPECT_THAT([&] { a + other.input("a", DType::Float32); }, fails_with("another builder"));
  EXPECT_THAT([&] { other.prepare(a); }, fails_with("another builder"));
}

}  // namespace
}  // namespace halcast
