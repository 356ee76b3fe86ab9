#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "halcast/halcast.h"
#include "runtime/ops.hpp"

namespace {
thread_local int64_t allocations = 0;
}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<size_t>(bytes, 1));
}
[[gnu::noinline]] void* operator new(size_t bytes) {
  void* const block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

namespace halcast {
namespace {

using Longs = std::vector<int64_t>;
using Floats = std::vector<float>;
using testing::ElementsAre;
using testing::HasSubstr;

// Owns its shape and strides, and passes for a pointer to a view.
struct View {
  void* data;
  Longs shape;
  Longs strides = {};
  halcast_dtype dtype = HALCAST_FLOAT32;
  mutable halcast_view view = {};

  operator const halcast_view*() const {  // NOLINT(google-explicit-constructor)
    view = {data, dtype, static_cast<int32_t>(shape.size()), shape.data(),
            strides.empty() ? nullptr : strides.data()};
    return &view;
  }

  // The element that broadcasts to place `index` of `full`. Needs explicit strides.
  int64_t offset(int64_t index, const Longs& full) const {
    int64_t sum = 0;
    for (size_t back = 1; back <= shape.size(); ++back) {
      const int64_t extent = full[full.size() - back];
      if (shape[shape.size() - back] != 1) sum += index % extent * strides[shape.size() - back];
      index /= extent;
    }
    return sum;
  }
};

Floats counting(size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

void expect_failure(halcast_status status, halcast_status expected, const char* text) {
  EXPECT_EQ(status, expected) << text;
  EXPECT_THAT(halcast_last_error(), HasSubstr(text));
}

// Half of them are row-major; the rest are transposed, sliced and reversed.
View random_view(std::mt19937& random, Floats& memory, const Longs& shape) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const bool plain = random() % 2 == 0;
  if (!plain) std::ranges::shuffle(order, random);
  Longs strides(shape.size());
  int64_t step = 1;
  int64_t origin = random() % 2 == 0 ? random() % 3 : memory.size() / 2;
  for (const size_t axis : order) {
    if (!plain && random() % 3 == 0) step *= 2;
    strides[axis] = !plain && random() % 3 == 0 ? -step : step;
    if (strides[axis] < 0) origin += step * (shape[axis] - 1);
    step *= shape[axis];
  }
  return {memory.data() + origin, shape, strides};
}

View random_input(std::mt19937& random, Floats& memory, const View& out) {
  if (random() % 4 == 0) return out;
  Longs shape(out.shape.begin() + random() % (out.shape.size() + 1) / 2, out.shape.end());
  for (int64_t& extent : shape) extent = random() % 4 == 0 ? 1 : extent;
  View view = random_view(random, memory, shape);
  if (!shape.empty() && random() % 8 == 0) view.strides[random() % shape.size()] = 0;
  return view;
}

void check_random_layouts(unsigned seed, int trials) {
  std::mt19937 random(seed);
  for (int trial = 0; trial < trials; ++trial) {
    Longs shape(random() % 4);
    for (int64_t& extent : shape) extent = 1 + random() % 5;
    if (!shape.empty() && trial % 4 == 0) shape[random() % shape.size()] = 1 + random() % 700;
    const int64_t count = std::reduce(shape.begin(), shape.end(), 1L, std::multiplies());
    Floats memory = counting(16 * count + 8);
    const View out = random_view(random, memory, shape);
    const View a = random_input(random, memory, out);
    const View b = random_input(random, memory, out);
    const float alpha = trial % 3 == 0 ? 3 : 1;
    const auto element = [&](const View& view, int64_t at) {
      return static_cast<float*>(view.data) + view.offset(at, shape);
    };
    for (int repeat = 0; repeat < 2; ++repeat) {
      Floats expected = memory;
      for (int64_t at = 0; at < count; ++at) {
        expected[element(out, at) - memory.data()] = *element(a, at) - alpha * *element(b, at);
      }
      ASSERT_EQ(halcast_subtract_alpha(nullptr, a, b, alpha, out), HALCAST_OK)
          << halcast_last_error();
      ASSERT_TRUE(memory == expected) << "seed " << seed << ", trial " << trial;
    }
  }
}

TEST(CApi, AnyLayoutAndOverlapGivesTheRightAnswer) { check_random_layouts(1, 6000); }

TEST(CApi, ThreadsCallAtOnce) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 2; seed < 6; ++seed) threads.emplace_back(check_random_layouts, seed, 300);
}

// A dense call takes the direct path where there is one; a strided output needs a plan.
TEST(CApi, EveryOpAndDTypeAgreesOnBothPaths) {
  for (const OpInfo& info : std::span(kOps).first(HALCAST_OP_COUNT)) {
    halcast_op op = -1;
    ASSERT_EQ(halcast_find_op(std::string(info.name).c_str(), &op), HALCAST_OK);
    for (const auto& [dtype, name, size, category] : kDTypes) {
      SCOPED_TRACE(std::string(info.name) + " on " + std::string(name));
      std::array<uint8_t, 80> bytes{};
      for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = size == 1 ? 1 : 0x31 + at % 13;
      std::vector<View> views;
      for (size_t at = 0; at < info.arity; ++at) {
        const auto type = static_cast<halcast_dtype>(operand_dtype(info.op, dtype, at));
        views.push_back({&bytes[1 + at], {5}, {}, type});  // Unaligned.
      }
      const std::vector<const halcast_view*> inputs(views.begin(), views.end());
      const DType result = op == HALCAST_CAST ? DType::Int32 : result_dtype(info.op, dtype);
      const auto type = static_cast<halcast_dtype>(result);
      std::array<uint8_t, 80> dense{};
      std::array<uint8_t, 80> spaced{};
      const halcast_status status = contains(info.dtypes, dtype) ? HALCAST_OK : HALCAST_ERROR_TYPE;
      for (const View& out : {View{&dense[1], {5}, {}, type}, View{&spaced[1], {5}, {2}, type}}) {
        ASSERT_EQ(halcast_map(nullptr, op, inputs.data(), info.arity, out), status);
      }
      for (int at = 0; at < 5 * size_of(result); at += size_of(result)) {
        EXPECT_EQ(std::memcmp(&dense[1 + at], &spaced[1 + 2 * at], size_of(result)), 0);
      }
    }
  }
}

TEST(CApi, ComparesSelectsAndWidensInPlace) {
  Floats x{1, 8, -2.5, 0};
  float zero = 0;
  std::array<bool, 4> mask{};
  const View all{x.data(), {4}};
  const View condition{mask.data(), {4}, {}, HALCAST_BOOL};
  ASSERT_EQ(halcast_greater(nullptr, all, View{&zero, {}}, condition), HALCAST_OK);
  ASSERT_EQ(halcast_where(nullptr, condition, all, View{&x[2], {}}, all), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(1, 8, -2.5, -2.5));
  std::memcpy(x.data(), "\1\2\3\4", 4);
  ASSERT_EQ(halcast_cast(nullptr, View{x.data(), {4}, {}, HALCAST_UINT8}, all), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(1, 2, 3, 4));
}

TEST(CApi, IntegerAlphaIsExactOrRefused) {
  Longs x{(1L << 60) + 1, 5};
  const View all{x.data(), {2}, {}, HALCAST_INT64};
  ASSERT_EQ(halcast_add_alpha(nullptr, all, all, -3, all), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(-(1L << 61) - 2, -10));
  expect_failure(halcast_add_alpha(nullptr, all, all, 0.5, all), HALCAST_ERROR_INVALID, "whole");
}

TEST(CApi, GathersEvenOntoTheirData) {
  Floats x = counting(4);
  Longs indices{-1, 0, 0, 1};
  const View square{x.data(), {2, 2}};
  const View pairs{indices.data(), {2, 2}, {}, HALCAST_INT64};
  const View two{indices.data(), {2}, {}, HALCAST_INT64};
  ASSERT_EQ(halcast_gather(nullptr, square, two, 0, square), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(2, 3, 0, 1));
  ASSERT_EQ(halcast_gather_elements(nullptr, square, pairs, 1, square), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(3, 2, 0, 1));
  ASSERT_EQ(halcast_gather_nd(nullptr, square, pairs, 0, View{x.data(), {2}}), HALCAST_OK);
  EXPECT_THAT(x, ElementsAre(0, 2, 0, 1));
  indices[1] = 7;
  expect_failure(halcast_gather(nullptr, square, two, 0, square), HALCAST_ERROR_VALUE, "index 7");
}

TEST(CApi, Reduces) {
  Floats x{3, 1, 2, 4, 6, 5};
  const View matrix{x.data(), {2, 3}};
  const int64_t last = -1;
  const auto rows = [&](halcast_reduction reduction, const Longs& shape) {
    Floats out(2);
    EXPECT_EQ(halcast_reduce(nullptr, reduction, matrix, &last, 1, View{out.data(), shape}), 0);
    return out;
  };
  EXPECT_THAT(rows(HALCAST_SUM, {2}), ElementsAre(6, 15));
  EXPECT_THAT(rows(HALCAST_PROD, {2, 1}), ElementsAre(6, 120));
  EXPECT_THAT(rows(HALCAST_MIN, {2}), ElementsAre(1, 4));
  EXPECT_THAT(rows(HALCAST_MAX, {2}), ElementsAre(3, 6));
  EXPECT_THAT(rows(HALCAST_MEAN, {2}), ElementsAre(2, 5));
  Longs at(3);
  const View places{at.data(), {2}, {}, HALCAST_INT64};
  const View flat{&at[2], {}, {}, HALCAST_INT64};
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_ARGMIN, matrix, &last, 1, places), HALCAST_OK);
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_ARGMAX, matrix, nullptr, 0, flat), HALCAST_OK);
  EXPECT_THAT(at, ElementsAre(1, 0, 4));
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_PROD, View{nullptr, {0}}, nullptr, 0, View{&x[0], {}}),
            HALCAST_OK);
  EXPECT_EQ(x[0], 1);
}

TEST(CApi, ASumWorksInTheWiderDtypeOfItsOutput) {
  std::vector<uint8_t> x(1000, 255);
  int64_t total = 0;
  const View bytes{x.data(), {1000}, {}, HALCAST_UINT8};
  const View out{&total, {}, {}, HALCAST_INT64};
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_SUM, bytes, nullptr, 0, out), HALCAST_OK);
  EXPECT_EQ(total, 255'000);
  EXPECT_NE(halcast_reduce(nullptr, HALCAST_MAX, bytes, nullptr, 0, out), HALCAST_OK);
}

// Flush-to-zero is part of the same mode, but has no portable switch.
TEST(CApi, WorkersUseTheCallersFloatingPointMode) {
  constexpr int64_t kCount = 1 << 22;
  Floats x(kCount, 1);
  Floats out(kCount);
  float tiny = 1e-20F;
  const halcast_context context{.threads = 2};
  const auto unchanged_in = [&](int mode) {
    std::fesetround(mode);
    EXPECT_EQ(halcast_add(&context, View{x.data(), {kCount}}, View{&tiny, {}},
                          View{out.data(), {kCount}}),
              HALCAST_OK);
    return std::ranges::count(out, 1.0F);
  };
  EXPECT_EQ(unchanged_in(FE_TONEAREST), kCount);
  EXPECT_EQ(unchanged_in(FE_UPWARD), 0);
  EXPECT_EQ(unchanged_in(FE_TONEAREST), kCount);
}

TEST(CApi, GivesTheBroadcastShape) {
  const std::array views{View{nullptr, {5, 1, 0}}, View{nullptr, {3, 1}}, View{nullptr, {2}}};
  const std::vector<const halcast_view*> inputs(views.begin(), views.end());
  Longs shape(3);
  int32_t rank = 0;
  ASSERT_EQ(halcast_broadcast_shape(inputs.data(), 2, shape.data(), &rank), HALCAST_OK);
  EXPECT_EQ(rank, 3);
  EXPECT_THAT(shape, ElementsAre(5, 3, 0));
  EXPECT_EQ(halcast_add(nullptr, views[0], views[0], views[0]), HALCAST_OK);
  expect_failure(halcast_broadcast_shape(inputs.data(), 3, shape.data(), &rank),
                 HALCAST_ERROR_SHAPE, "do not broadcast");
}

TEST(CApi, RefusesBadCallsAndWritesNothing) {
  Floats x = counting(8);
  float* const data = x.data();
  const View good{data, {2, 2}};
  const auto refuses = [&](const halcast_view* out, halcast_status status, const char* text) {
    expect_failure(halcast_add(nullptr, good, good, out), status, text);
  };
  refuses(nullptr, HALCAST_ERROR_INVALID, "the output is null");
  refuses(View{nullptr, {2, 2}}, HALCAST_ERROR_INVALID, "null data");
  refuses(View{data, Longs(33, 1)}, HALCAST_ERROR_SHAPE, "rank 33");
  refuses(View{data, {2, -2}}, HALCAST_ERROR_SHAPE, "negative");
  refuses(View{data, {2}}, HALCAST_ERROR_SHAPE, "the result has [2,2]");
  refuses(View{data, {2, 3}}, HALCAST_ERROR_SHAPE, "[2,3]");
  refuses(View{data, {2, 2}, {}, 13}, HALCAST_ERROR_TYPE, "dtype 13");
  refuses(View{data, {2, 2}, {}, HALCAST_INT32}, HALCAST_ERROR_TYPE, "must be float32");
  refuses(View{data, {2, 2}, {1, 1}}, HALCAST_ERROR_INVALID, "overlap itself");
  refuses(View{data, {2, 2}, {0, 1}}, HALCAST_ERROR_INVALID, "overlap itself");
  refuses(View{data, {2, 2}, {INT64_MIN, 1}}, HALCAST_ERROR_MEMORY, "2^56");
  expect_failure(halcast_exp(nullptr, nullptr, good), HALCAST_ERROR_INVALID, "input 0 is null");
  expect_failure(halcast_map(nullptr, -1, nullptr, 0, good), HALCAST_ERROR_INVALID, "no op -1");
  expect_failure(halcast_map(nullptr, HALCAST_ADD, nullptr, 1, good), HALCAST_ERROR_INVALID,
                 "takes 2 inputs");
  const halcast_context negative{-1, nullptr, nullptr};
  expect_failure(halcast_exp(&negative, good, good), HALCAST_ERROR_INVALID, "threads is -1");
  EXPECT_EQ(x, counting(8));
  const View zero{data, {}, {}, HALCAST_INT32};
  expect_failure(halcast_divide(nullptr, zero, zero, zero), HALCAST_ERROR_VALUE, "by zero");
}

TEST(CApi, ACallersParallelForMayItselfMakeCalls) {
  int loops = 0;
  const auto parallel_for = [](void* user, int count, void (*task)(void*, int), void* state) {
    ++*static_cast<int*>(user);
    check_random_layouts(7, 100);  // Enough plans to displace the one that is running.
    while (count-- > 0) task(state, count);
  };
  for (const halcast_context context : {halcast_context{3, parallel_for, &loops}, {}}) {
    Floats x = counting(1 << 22);
    const View all{x.data(), {std::ssize(x)}};
    ASSERT_EQ(halcast_negative(&context, all, all), HALCAST_OK);
    for (size_t at = 0; at < x.size(); ++at) ASSERT_EQ(x[at], -static_cast<float>(at));
  }
  EXPECT_EQ(loops, 1);
}

TEST(CApi, SmallCallsOfAKnownKindDoNotAllocateAtNewExtents) {
  Floats x = counting(512);
  Longs indices(16);
  for (const int64_t n : {9, 15, 10, 13}) {
    const View matrix{x.data(), {n, n}};
    const View turned{x.data(), {n, n}, {1, n}};
    const View row{x.data(), {n}};
    const View out{&x[256], {n, n}};
    const View order{indices.data(), {n}, {}, HALCAST_INT64};
    const int64_t last_axis = 1;
    const int64_t before = allocations;
    EXPECT_EQ(halcast_add(nullptr, matrix, row, out), HALCAST_OK);
    EXPECT_EQ(halcast_add_alpha(nullptr, matrix, row, 2, out), HALCAST_OK);
    EXPECT_EQ(halcast_gather(nullptr, matrix, order, 0, out), HALCAST_OK);
    EXPECT_EQ(halcast_reduce(nullptr, HALCAST_MEAN, out, &last_axis, 1, row), HALCAST_OK);
    EXPECT_EQ(halcast_add(nullptr, turned, row, out), HALCAST_OK);
    EXPECT_TRUE(n == 9 || allocations == before) << n;
  }
}

TEST(CApi, ARepeatedCallReusesItsPlan) {
  Floats x = counting(16);
  Longs at(4);
  const View matrix{x.data(), {4, 4}};
  const View places{at.data(), {4}, {}, HALCAST_INT64};
  const int64_t axis = 0;
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_ARGMAX, matrix, &axis, 1, places), HALCAST_OK);
  x[5] = 99;
  const int64_t before = allocations;
  ASSERT_EQ(halcast_reduce(nullptr, HALCAST_ARGMAX, matrix, &axis, 1, places), HALCAST_OK);
  EXPECT_EQ(allocations, before);
  EXPECT_THAT(at, ElementsAre(3, 1, 3, 3));
}

}  // namespace
}  // namespace halcast
