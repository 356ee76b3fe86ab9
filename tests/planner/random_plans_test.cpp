// Random chains of views, broadcasts and reductions, beside plain loops. Each chain runs at many
// extents, most of them on a plan that was made for others. A tiny machine sends small inputs down
// the paths for large ones.
#include <array>
#include <functional>
#include <random>

#include "runtime/plan/plan_cache.hpp"
#include "runtime/run/run.hpp"
#include "runtime/threads.hpp"
#include "tests/planner/planner.hpp"

namespace halcast::test {
namespace {

using Index = std::array<int64_t, 3>;

// A lazy array of rank 3, and the elements that it must have.
struct Pair {
  Pair(Array lazy, const std::function<uint32_t(Index)>& element)
      : array(std::move(lazy)), shape(now(array.shape)) {
    for (int64_t i = 0; i < shape[0]; ++i) {
      for (int64_t j = 0; j < shape[1]; ++j) {
        for (int64_t k = 0; k < shape[2]; ++k) elements.push_back(element({i, j, k}));
      }
    }
  }

  // An axis of extent 1 broadcasts.
  uint32_t at(const Index& index) const {
    int64_t place = 0;
    for (int axis = 0; axis < 3; ++axis) place = place * shape[axis] + index[axis] % shape[axis];
    return elements[place];
  }

  Array array;
  Dims shape;
  std::vector<uint32_t> elements;
};

// The seed alone chooses its ops.
class Chain {
 public:
  Chain(int seed, const Machine& machine) : random_(seed), builder_(machine) {}

  // Returns whether `cache` had a plan.
  bool check(const Dims& shape, PlanCache& cache) {
    Pair x = input(tape_.extents(shape));
    for (int64_t steps = 1 + pick(5); steps > 0; --steps) x = step(x, pick(3));

    PlanKey call;
    call.add(DType::UInt32, shape, {});
    PlanLease cached = cache.find(call);
    const bool had_plan = cached != nullptr;
    const PlanOutput output{x.array};
    if (!had_plan) {
      cached = cache.insert(std::make_unique<CachedPlan>(call, std::move(tape_), builder_,
                                                         std::span(&output, 1), PlanOptions()));
    }
    EXPECT_EQ(now(cached->outputs[0].shape), x.shape);
    std::vector<const void*> addresses;
    for (const auto& elements : inputs_) addresses.push_back(elements.data());
    std::vector<uint32_t> result(x.elements.size());
    void* const target = result.data();
    run(cached->plan, addresses, {&target, 1}, thread_pool());
    EXPECT_TRUE(result == x.elements) << testing::PrintToString(shape);
    return had_plan;
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % count); }

  Pair input(const Sizes& shape) {
    Pair made(builder_.input(static_cast<int>(inputs_.size()), DType::UInt32, shape),
              [&](Index /*at*/) { return data_(); });
    inputs_.push_back(made.elements);
    return made;
  }

  Pair step(const Pair& x, int64_t axis) {
    const Size extent = x.array.shape[axis];
    const int64_t length = extent.now();
    const auto moved = [&](Index at, int64_t place) {
      at[axis] = place;
      return at;
    };
    switch (pick(6)) {
      case 0: {
        Sizes shape = x.array.shape;
        for (Size& own : shape) own = pick(2) == 0 ? own : 1;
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
        const Size skipped = std::array<Size, 3>{0, extent / 2, extent / 3}[pick(3)];
        const Size first = stride < 0 ? extent - 1 : skipped;
        const Size count = stride < 0 ? extent : ceil_divide(extent - first, stride);
        return {slice(x.array, axis, first, count, stride),
                [&](Index at) { return x.at(moved(at, first.now() + at[axis] * stride)); }};
      }
      case 3: {
        const Size more = std::array<Size, 3>{1, extent, (extent + 1) / 2}[pick(3)];
        const std::array parts{~x.array, slice(x.array, axis, 0, more)};
        return {concat(parts, axis), [&](Index at) {
                  return at[axis] < length ? ~x.at(at) : x.at(moved(at, at[axis] - length));
                }};
      }
      case 4: {
        Sizes shape = x.array.shape;
        std::swap(shape[axis], shape[(axis + 1) % 3]);
        return {reshape(x.array, shape),
                [&, next = size_t{0}](Index /*at*/) mutable { return x.elements[next++]; }};
      }
      default: {
        const Pair sum(reduce(Op::Add, x.array, Dims{axis}, true), [&](Index at) {
          uint32_t total = 0;
          for (int64_t place = 0; place < length; ++place) total += x.at(moved(at, place));
          return total;
        });
        return {x.array - sum.array, [&](Index at) { return x.at(at) - sum.at(at); }};
      }
    }
  }

  std::mt19937 random_;
  std::minstd_rand data_;
  Tape tape_;
  Builder builder_;
  std::vector<std::vector<uint32_t>> inputs_;
};

TEST(RandomPlans, MatchPlainLoopsOnAnyMachineAndAtOtherExtents) {
  constexpr std::array<int64_t, 8> kExtents{1, 2, 3, 4, 17, 32, 67, 150};
  constexpr Machine kTiny{.vector = 16, .l1 = 2048, .l2 = 4096, .cache = 8192};
  int runs = 0;
  int reuses = 0;
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(~seed);
    Dims first{1 + static_cast<int64_t>(random() % 20), kExtents[random() % 8],
               kExtents[random() % 8]};
    first[0] = std::min(first[0], 1 + 20'000 / (first[1] * first[2]));
    PlanCache cache(8);
    for (int round = 0; round < 6; ++round, ++runs) {
      Dims shape = first;
      int64_t& extent = shape[round < 4 ? seed % 3 : random() % 3];
      extent += static_cast<int64_t>(random() % (extent / 2 + 2));
      reuses +=
          Chain(seed, seed % 2 == 0 ? PlanOptions().machine : kTiny).check(shape, cache) ? 1 : 0;
    }
  }
  EXPECT_GT(reuses, runs / 3);
}

}  // namespace
}  // namespace halcast::test
