// The generators as a Halide user runs them: by name, with Halide's buffers and checks of bounds.
#include <Halide.h>
#include <gtest/gtest.h>

#include <array>

#include "runtime/kernel.hpp"

namespace halcast::test {
namespace {

using Halide::Buffer;

constexpr std::array kExtents = {1, 3, 16, 37, 179};

Halide::Callable generate(const std::string& name, const Halide::GeneratorParamsMap& parameters) {
  return create_callable_from_generator(Halide::get_host_target(), name, parameters);
}

template <typename T>
Buffer<T> ramp(int columns, int rows) {
  Buffer<T> buffer(columns, rows);
  buffer.for_each_element([&](int x, int y) { buffer(x, y) = static_cast<T>(x + 1000 * y); });
  return buffer;
}

template <typename T>
void expect_elements(Buffer<T> buffer, auto expected) {
  buffer.for_each_element(
      [&](int x, int y) { ASSERT_EQ(buffer(x, y), expected(x, y)) << x << ", " << y; });
}

TEST(Registered, MapDividesByAUniformOperandAndReportsZero) {
  const auto divide = generate("map", {{"op", "divide"}, {"dtype", "int32"}, {"uniform", "2"}});
  for (const int columns : kExtents) {
    Buffer<int32_t> divisors(2);
    divisors.fill(7);
    const Buffer<int32_t> out(columns, 2);
    Fault fault;
    divide(ramp<int32_t>(columns, 2), divisors, static_cast<void*>(&fault), out);
    expect_elements(out, [](int x, int y) { return (x + 1000 * y) / 7; });
    EXPECT_EQ(fault.instruction, -1);
    divisors(1) = 0;
    divide(ramp<int32_t>(columns, 2), divisors, static_cast<void*>(&fault), out);
    EXPECT_EQ(fault.first, 1000);
  }
}

TEST(Registered, ReduceSumsRows) {
  const auto sum = generate("reduce", {});
  for (const int columns : kExtents) {
    Buffer<float> out(2);
    sum(columns, ramp<float>(columns, 2), out);
    EXPECT_EQ(out(1), columns * (columns + 1999) / 2);
  }
}

TEST(Registered, GatherReadsRows) {
  const auto gather = generate("gather", {});
  for (const int columns : kExtents) {
    const Buffer<uint32_t> rows = ramp<uint32_t>(columns, 4);
    const std::array<halide_dimension_t, 2> shape{{{0, columns, 1}, {0, 2, 0}}};
    Buffer<int64_t> offsets(2);
    offsets(0) = int64_t{3} * columns;
    offsets(1) = columns;
    const Buffer<uint32_t> out(columns, 2);
    gather(Buffer<uint32_t>(rows.data(), 2, shape.data()), offsets, out);
    expect_elements(out, [](int x, int y) { return x + (y == 0 ? 3000 : 1000); });
  }
}

TEST(Registered, CopyAndTransposeTakeAnySize) {
  const auto copy = generate("copy", {});
  const auto transpose = generate("transpose", {});
  for (const int columns : kExtents) {
    for (const int rows : kExtents) {
      const Buffer<uint32_t> out(columns, rows);
      copy(ramp<uint32_t>(columns, rows), out);
      expect_elements(out, [](int x, int y) { return x + 1000 * y; });
      transpose(ramp<uint32_t>(rows, columns).transposed(0, 1), out);
      expect_elements(out, [](int x, int y) { return y + 1000 * x; });
    }
  }
}

}  // namespace
}  // namespace halcast::test
