// Which calls share a plan.
#include "runtime/plan/plan_cache.hpp"

#include <gtest/gtest.h>

#include "runtime/terms/operators.hpp"

namespace halcast {
namespace {

class Plans : public testing::Test {
 protected:
  // Of exp(x) for `count` floats. `tag` tells keys apart.
  PlanLease plan(int64_t count, uint8_t tag = 0) {
    PlanKey call;
    call.add(DType::Float32, {&count, 1}, {}, tag);
    if (PlanLease found = cache_.find(call)) return found;
    ++made;
    Tape tape;
    Builder builder{Machine()};
    const PlanOutput output{exp(builder.input(0, DType::Float32, {tape.extent(count)}))};
    return cache_.insert(std::make_unique<CachedPlan>(call, std::move(tape), builder,
                                                      std::span(&output, 1), PlanOptions()));
  }

  int made = 0;

 private:
  PlanCache cache_{8};
};

TEST_F(Plans, AGrowingExtentNeedsOnlyAFew) {
  for (int64_t count = 2; count < 20'000; ++count) {
    ASSERT_EQ(plan(count)->outputs[0].shape[0].now(), count);
  }
  EXPECT_LE(made, 4);
}

TEST_F(Plans, OneThatIsInUseKeepsItsExtents) {
  const PlanLease first = plan(10);
  EXPECT_EQ(plan(10).get(), first.get());
  EXPECT_NE(plan(11).get(), first.get());
  EXPECT_EQ(first->outputs[0].shape[0].now(), 10);
}

TEST_F(Plans, AShapeThatRepeatsGetsItsOwn) {
  plan(10);
  plan(20);
  EXPECT_EQ(made, 1);
  for (int run = 0; run < 100'000; ++run) plan(20);
  EXPECT_EQ(made, 2);
}

TEST_F(Plans, ALargeShapeGetsItsOwnAtOnceAndKeepsIt) {
  for (int round = 0; round < 3; ++round) {
    plan(10'000'001);
    plan(10'000'003);
  }
  EXPECT_EQ(made, 2);
}

TEST_F(Plans, TheOneUsedLeastLatelyGoesFirstUnlessItIsInUse) {
  const PlanLease held = plan(10, 100);
  for (uint8_t tag = 0; tag < 8; ++tag) {
    plan(10, tag);
    plan(10, 0);
  }
  EXPECT_EQ(made, 9);
  EXPECT_EQ(plan(10, 100).get(), held.get());
  plan(10, 2);
  EXPECT_EQ(made, 9);
  plan(10, 1);
  EXPECT_EQ(made, 10);
}

}  // namespace
}  // namespace halcast
