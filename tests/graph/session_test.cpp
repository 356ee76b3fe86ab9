#include "halcast/session.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <thread>
#include <vector>

#include "graph/ir/graph.hpp"
#include "graph/steps/executable.hpp"

namespace halcast {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;

// sum = a + b and difference = a - b, for inputs of any rank.
Graph sum_and_difference() {
  Graph graph;
  const ValueId a = graph.add_input("a", {DType::Float32});
  const ValueId b = graph.add_input("b", {DType::Float32});
  graph.add_output("sum", graph.add_node("Add", {a, b}));
  graph.add_output("difference", graph.add_node("Sub", {a, b}));
  return graph;
}

Graph reshape_to_fed_shape() {
  Graph graph;
  const ValueId x = graph.add_input("x", {DType::Float32});
  const ValueId shape = graph.add_input("shape", {DType::Int64});
  graph.add_output("y", graph.add_node("Reshape", {x, shape}));
  return graph;
}

TensorView view_of(std::vector<float>& values) {
  return {values.data(), DType::Float32, {std::ssize(values)}};
}

std::vector<float> values_of(const Tensor& tensor) {
  return {tensor.elements<float>().begin(), tensor.elements<float>().end()};
}

class SessionTest : public testing::Test {
 protected:
  std::vector<float> a_{1, 2, 3};
  std::vector<float> b_{10};
  std::array<TensorView, 2> inputs_{view_of(a_), view_of(b_)};
  Session session_{sum_and_difference()};
};

TEST_F(SessionTest, RunsByPosition) {
  const std::vector<Tensor> results = session_.run(inputs_);
  ASSERT_EQ(results.size(), 2U);
  EXPECT_THAT(values_of(results[0]), ElementsAre(11, 12, 13));
  EXPECT_THAT(values_of(results[1]), ElementsAre(-9, -8, -7));
}

TEST_F(SessionTest, RunsByNameOnAStridedView) {
  const TensorView reversed{&a_.back(), DType::Float32, {3}, {-1}};
  const auto results = session_.run({{"b", inputs_[1]}, {"a", reversed}}, {"difference"});
  ASSERT_EQ(results.size(), 1U);
  EXPECT_THAT(values_of(results[0]), ElementsAre(-7, -8, -9));
}

TEST_F(SessionTest, WritesIntoTheCallersMemory) {
  std::array<float, 8> memory{};
  session_.run(inputs_, [&](size_t position, DType dtype, const Dims& shape) {
    EXPECT_EQ(dtype, DType::Float32);
    EXPECT_THAT(shape, ElementsAre(3));
    return &memory[4 * position];
  });
  EXPECT_THAT(memory, ElementsAre(11, 12, 13, 0, -9, -8, -7, 0));
  EXPECT_THROW(session_.run(inputs_, [](size_t, DType, const Dims&) { return nullptr; }), Error);
}

TEST_F(SessionTest, RefusesMalformedViews) {
  session_.run(inputs_);
  for (const TensorView& bad :
       {TensorView{nullptr, DType::Float32, {3}}, TensorView{a_.data(), DType::Float32, {-3}},
        TensorView{a_.data(), DType::Float32, {3}, {1, 1}}}) {
    inputs_[0] = bad;
    EXPECT_THAT([&] { session_.run(inputs_); }, ThrowsMessage<Error>(HasSubstr("input \"a\"")));
  }
  EXPECT_THAT([&] { session_.run(std::vector(3, inputs_[1])); },
              ThrowsMessage<Error>(HasSubstr("3 inputs were given")));
}

TEST_F(SessionTest, ChecksTheMemoryLimitBeforeItAllocates) {
  const Session limited(sum_and_difference(), {.memory_limit = 23});
  const auto allocate = [](size_t, DType, const Dims&) -> void* { throw std::logic_error("late"); };
  EXPECT_THAT([&] { limited.run(inputs_, allocate); }, ThrowsMessage<Error>(HasSubstr("24 bytes")));
}

TEST_F(SessionTest, UsesTheCallersParallelFor) {
  int tasks = 0;
  const auto backwards = [](void* user, int count, Parallel::Task task, void* state) {
    *static_cast<int*>(user) += count;
    while (count-- > 0) task(state, count);
  };
  const Session session(sum_and_difference(), {.parallel = Parallel{3, backwards, &tasks}});
  std::vector<float> a(1 << 20);
  std::vector<float> sum(a.size());
  std::iota(a.begin(), a.end(), 0.0F);
  std::iota(sum.begin(), sum.end(), 10.0F);
  EXPECT_TRUE(values_of(session.run(std::array{view_of(a), inputs_[1]})[0]) == sum);
  EXPECT_GT(tasks, 1);
}

bool has_plan(const Session& session, std::span<const TensorView> inputs) {
  Call call;
  for (const TensorView& input : inputs) call.inputs.push_back(&input);
  return halcast::Run(session.executable(), call).prepare_if_ready();
}

TEST_F(SessionTest, OnePlanServesAKindOfShape) {
  std::vector<float> x(100);
  const auto inputs = [&](int64_t a, int64_t b) {
    return std::array{TensorView{x.data(), DType::Float32, {a}},
                      TensorView{x.data(), DType::Float32, {b}}};
  };
  EXPECT_FALSE(has_plan(session_, inputs(7, 7)));
  session_.run(inputs(7, 7));
  EXPECT_TRUE(has_plan(session_, inputs(100, 100)));
  EXPECT_FALSE(has_plan(session_, inputs(7, 1)));
  EXPECT_FALSE(has_plan(session_, inputs(7, 8)));
}

TEST(Session, OnePlanServesAKindOfFedShape) {
  const Session session(reshape_to_fed_shape());
  std::vector<float> x(6);
  std::array<int64_t, 2> shape{2, 3};
  session.run(std::array{view_of(x), TensorView{shape.data(), DType::Int64, {2}}});
  x.resize(35);
  const std::array<TensorView, 2> inputs{view_of(x), {shape.data(), DType::Int64, {2}}};
  EXPECT_FALSE(has_plan(session, inputs));
  shape = {7, 5};
  EXPECT_TRUE(has_plan(session, inputs));
  EXPECT_THAT(session.run(inputs)[0].shape(), ElementsAre(7, 5));
}

TEST(Session, ManyThreadsRunChangingShapes) {
  const Session session(reshape_to_fed_shape());
  const auto work = [&](int64_t first) {
    for (int64_t size = first; size < 1024; size += 2) {
      std::vector<float> x(size, static_cast<float>(size));
      std::array<int64_t, 2> shape{size, 1};
      if (first % 4 >= 2) shape = {1, size};
      const std::array<TensorView, 2> inputs{view_of(x), {shape.data(), DType::Int64, {2}}};
      const Tensor y = session.run(inputs)[0];
      ASSERT_THAT(y.shape(), ElementsAreArray(shape));
      ASSERT_EQ(values_of(y), x);
    }
  };
  std::vector<std::jthread> threads;
  for (int64_t first = 1; first <= 8; ++first) threads.emplace_back(work, first);
}

}  // namespace
}  // namespace halcast
