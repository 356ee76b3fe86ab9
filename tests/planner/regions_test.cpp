// Which terms share a loop nest, and which go through memory.
#include <gmock/gmock.h>

#include "tests/planner/planner.hpp"

namespace halcast::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Fusion = Planner;

auto count_of(RegionNode::Kind kind, const Region& region) {
  return std::ranges::count(region.nodes, kind, &RegionNode::kind);
}

TEST_F(Fusion, AChainWithBroadcastsIsOneRegion) {
  const Regions regions = regions_of(sqrt(input({500, 300}) * input({300})) - input({500, 1}));
  EXPECT_EQ(regions.list.size(), 1);
  EXPECT_THAT(regions.temporary_bytes, IsEmpty());
}

TEST_F(Fusion, TurnedOffEachTermGoesThroughMemory) {
  options.fuse = false;
  const Regions regions = regions_of(-sqrt(abs(input({1000}))));
  EXPECT_EQ(regions.list.size(), 3);
  EXPECT_THAT(regions.temporary_bytes, ElementsAre(4000, 4000));
}

TEST_F(Fusion, ViewsBetweenOpsStoreNothing) {
  const Array turned = transpose(reshape(abs(input({600, 400})), {600, 20, 20}), Dims{2, 0, 1});
  const Regions regions = regions_of(-slice(turned, 1, 598, 300, -2));
  ASSERT_EQ(regions.list.size(), 1);
  EXPECT_EQ(count_of(RegionNode::Kind::Store, regions.list[0]), 1);
}

TEST_F(Fusion, ASoftmaxReadsItsInputOnce) {
  const Array x = input({512, 700});
  const Array e = exp(x - reduce(Op::Max, x, Dims{1}, true));
  const Regions regions = regions_of(e / reduce(Op::Add, e, Dims{1}, true));
  ASSERT_EQ(regions.list.size(), 1);
  EXPECT_EQ(count_of(RegionNode::Kind::Load, regions.list[0]), 1);
  EXPECT_EQ(count_of(RegionNode::Kind::Reduce, regions.list[0]), 2);
}

TEST_F(Fusion, ATotalThatEveryElementNeedsIsAnEarlierRegion) {
  const Array x = input({4096, 4096});
  const Regions regions = regions_of(x / reduce(Op::Add, x, Dims{0, 1}, true));
  EXPECT_GT(regions.list.size(), 1);
  for (const Size bytes : regions.temporary_bytes) EXPECT_LE(bytes.now(), 4096 * 4);
}

TEST_F(Fusion, ATemporarysRoomIsUsedAgain) {
  options.fuse = false;
  Array x = input({1 << 16});
  for (int step = 0; step < 20; ++step) x = sqrt(x);
  EXPECT_EQ(plan_of(x).workspace_bytes / (sizeof(float) << 16), 2);  // Of the 19 temporaries.
}

}  // namespace
}  // namespace halcast::test
