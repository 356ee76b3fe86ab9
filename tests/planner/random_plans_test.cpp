// Random chains of views, broadcasts and reductions, beside plain loops. A tiny cache sends small
// inputs down the paths for large ones.
#include <array>
#include <functional>
#include <random>

#include "runtime/threads.hpp"
#include "tests/planner/planner.hpp"

namespace halcast::test {
namespace {

using Index = std::array<int64_t, 3>;

// A lazy array of rank 3, and the elements that it must have.
struct Pair {
  Pair(Array lazy, const std::function<uint32_t(Index)>& element) : array(std::move(lazy)) {
    for (int64_t i = 0; i < array.shape[0]; ++i) {
      for (int64_t j = 0; j < array.shape[1]; ++j) {
        for (int64_t k = 0; k < array.shape[2]; ++k) elements.push_back(element({i, j, k}));
      }
    }
  }

  // An axis of extent 1 broadcasts.
  uint32_t at(const Index& index) const {
    int64_t place = 0;
    for (int axis = 0; axis < 3; ++axis)
      place = place * array.shape[axis] + index[axis] % array.shape[axis];
    return elements[place];
  }

  Array array;
  std::vector<uint32_t> elements;
};

class Chain {
 public:
  explicit Chain(int seed) : random_(seed) {}

  void check(int32_t cache_bytes) {
    constexpr std::array<int64_t, 8> kExtents{1, 2, 3, 4, 17, 64, 131, 300};
    Dims shape{1 + pick(40), kExtents[pick(8)], kExtents[pick(8)]};
    shape[0] = std::min(shape[0], 1 + 400'000 / (shape[1] * shape[2]));
    Pair x = input(shape);
    for (int64_t steps = 1 + pick(5); steps > 0; --steps) x = step(x, pick(3));

    std::vector<const void*> addresses;
    for (const auto& elements : inputs_) addresses.push_back(elements.data());
    std::vector<uint32_t> result(x.elements.size());
    void* const target = result.data();
    const PlanOutput output{x.array};
    const Plan plan = make_plan(builder_, {&output, 1},
                                {.catalogue = &default_catalogue(), .cache_bytes = cache_bytes});
    run(plan, addresses, {&target, 1}, thread_pool());
    ASSERT_TRUE(result == x.elements);
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % count); }

  Pair input(const Dims& shape) {
    Pair made(builder_.input(static_cast<int>(inputs_.size()), DType::UInt32, shape),
              [&](Index /*at*/) { return random_(); });
    inputs_.push_back(made.elements);
    return made;
  }

  Pair step(const Pair& x, int64_t axis) {
    const int64_t extent = x.array.shape[axis];
    const auto moved = [&](Index at, int64_t place) {
      at[axis] = place;
      return at;
    };
    switch (pick(5)) {
      case 0: {
        Dims shape = x.array.shape;
        for (int64_t& own : shape) own = pick(2) == 0 ? own : 1;
        const Pair y = input(shape);
        return {x.array * y.array + 7, [&](Index at) { return x.at(at) * y.at(at) + 7; }};
      }
      case 1: {
        Dims order{0, 1, 2};
        std::swap(order[axis], order[(axis + 1) % 3]);
        return {transpose(x.array, order),
                [&](Index at) { return x.at({at[order[0]], at[order[1]], at[order[2]]}); }};
      }
      case 2: {
        const int64_t stride = std::array{-1, 1, 2, 3}[pick(4)];
        const int64_t first = stride < 0 ? extent - 1 : pick(extent) / 2;
        const int64_t count = stride < 0 ? extent : (extent - first + stride - 1) / stride;
        return {slice(x.array, axis, first, count, stride),
                [&](Index at) { return x.at(moved(at, first + at[axis] * stride)); }};
      }
      case 3: {
        const std::array parts{~x.array, slice(x.array, axis, 0, 1 + pick(extent))};
        return {concat(parts, axis), [&](Index at) {
                  return at[axis] < extent ? ~x.at(at) : x.at(moved(at, at[axis] - extent));
                }};
      }
      default: {
        const Pair sum(reduce(Op::Add, x.array, Dims{axis}, true), [&](Index at) {
          uint32_t total = 0;
          for (int64_t place = 0; place < extent; ++place) total += x.at(moved(at, place));
          return total;
        });
        return {x.array - sum.array, [&](Index at) { return x.at(at) - sum.at(at); }};
      }
    }
  }

  std::mt19937 random_;
  Builder builder_;
  std::vector<std::vector<uint32_t>> inputs_;
};

TEST(RandomPlans, MatchPlainLoopsWithinAndBeyondTheCache) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Chain(seed).check(seed % 3 == 0 ? PlanOptions().cache_bytes : 1024);
  }
}

}  // namespace
}  // namespace halcast::test
