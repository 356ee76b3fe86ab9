// Sizes beside plain integers: wherever the guards pass, the two must agree.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "runtime/sizes/tape.hpp"

namespace halcast {
namespace {

using Numbers = std::array<int64_t, 3>;

// Random arithmetic, whose course depends on its own comparisons. Int is int64_t or Size.
template <typename Int>
std::vector<Int> compute(int seed, std::vector<Int> values) {
  std::mt19937 random(seed);
  for (const int constant : {-3, 1, 4, 64}) values.push_back(constant);
  for (int step = 0; step < 7; ++step) {
    const Int a = values[random() % values.size()];
    const Int b = values[random() % values.size()];
    switch (random() % 8) {
      case 0: values.push_back(a + b); break;
      case 1: values.push_back(a - b); break;
      case 2:
      case 3: values.push_back(a < 1 << 20 && a > -(1 << 20) ? a * (b % 1024) : a); break;
      case 4: values.push_back(b == 0 ? a : a / b); break;
      case 5: values.push_back(b == 0 ? a : a * 6 * values[1] / b); break;
      case 6: values.push_back(a < b ? a * values[0] : b + 1); break;
      default: values.push_back(a == b ? 5 : -a);
    }
  }
  return values;
}

// The results of `work` on three numbers, and the means to have them for others.
struct Recording {
  Recording(const Numbers& numbers, const auto& work) {
    Tape tape;
    results = work(
        std::vector{tape.extent(numbers[0]), tape.extent(numbers[1]), tape.number(numbers[2])});
    std::vector<Size*> targets;
    for (Size& result : results) targets.push_back(&result);
    binding = std::move(tape).finish(targets);
  }

  bool binds(const Numbers& numbers) { return binding.bind(numbers); }

  std::vector<Size> results;
  Binding binding;
};

TEST(Sizes, AgreeWithIntegersWhereverTheGuardsPass) {
  std::mt19937 random(1);
  const auto draw = [&](int least) { return least + static_cast<int64_t>(random() % 12); };
  int passed = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    const Numbers first{draw(0), draw(0), draw(-6)};
    Recording recording(first, [&](const auto& sizes) { return compute(seed, sizes); });
    ASSERT_TRUE(recording.binds(first)) << seed;
    for (int round = 0; round < 20; ++round) {
      const Numbers other{draw(0), draw(0), draw(-6)};
      if (!recording.binds(other)) continue;
      ++passed;
      ASSERT_EQ(now(recording.results), Dims(compute<int64_t>(seed, {other.begin(), other.end()})))
          << seed;
    }
  }
  EXPECT_GT(passed, 5000);
}

TEST(Sizes, FactorsCancelWithoutAGuard) {
  Recording recording({6, 10, 0}, [](const auto& x) {
    const Size rest = x[0] * 8 * x[1] / (x[1] * 4);
    EXPECT_TRUE(rest == 2 * x[0]);
    return std::vector{rest};
  });
  ASSERT_TRUE(recording.binds({7, 1000, 0}));
  EXPECT_EQ(recording.results[0].now(), 14);
}

TEST(Sizes, ARoughComparisonStandsWithinAFactorOfTwo) {
  Recording recording({70, 60, 0}, [](const auto& x) {
    return std::vector<Size>{roughly_above(x[0], 64), roughly_above(x[1], 64)};
  });
  EXPECT_TRUE(recording.binds({33, 128, 0}));
  EXPECT_FALSE(recording.binds({32, 128, 0}));
  EXPECT_FALSE(recording.binds({33, 129, 0}));
}

TEST(Sizes, ExtentsOfOneAndEqualExtentsAreKindsOfTheirOwn) {
  const auto nothing = [](const auto& x) { return x; };
  EXPECT_FALSE(Recording({1, 5, 0}, nothing).binds({2, 5, 0}));
  EXPECT_FALSE(Recording({2, 5, 0}, nothing).binds({1, 5, 0}));
  EXPECT_FALSE(Recording({5, 5, 0}, nothing).binds({5, 6, 0}));
  EXPECT_TRUE(Recording({5, 6, 0}, nothing).binds({5, 5, 0}));
}

TEST(Sizes, AProductThatOverflowsFailsItsGuard) {
  Recording recording({3, 5, 0}, [](const auto& x) { return std::vector{x[0] * x[1] * x[0]}; });
  EXPECT_FALSE(recording.binds({int64_t{1} << 30, 1 << 20, 0}));
  EXPECT_EQ(recording.results[0].now(), 45);
}

}  // namespace
}  // namespace halcast
