// The shape of a region's tile.
#include <gmock/gmock.h>

#include "runtime/plan/tile_shape.hpp"
#include "tests/planner/planner.hpp"

namespace halcast::test {
namespace {

using testing::ElementsAre;

class Tiles : public Planner {
 protected:
  // The extents of the one region's tile, outermost first.
  std::vector<int64_t> tile_of(const Array& result, int64_t budget) const {
    const Regions regions = regions_of(result);
    EXPECT_EQ(regions.list.size(), 1);
    const Sizes tile = choose_tile(builder, regions.list[0], budget);
    std::vector<int64_t> extents;
    for (const AxisId axis : regions.list[0].space.order()) extents.push_back(tile[axis].now());
    return extents;
  }
};

TEST_F(Tiles, ASmallValueIsOneTile) {
  EXPECT_THAT(tile_of(-input({1000}), 8192), ElementsAre(1000));
}

TEST_F(Tiles, TheWidestValueFillsTheBudget) {
  const Array bytes = input({1 << 20}, DType::UInt8);
  EXPECT_THAT(tile_of(-bytes, 8192), ElementsAre(8192));
  EXPECT_THAT(tile_of(cast(bytes, DType::Float64) < 3, 8192), ElementsAre(1024));
}

TEST_F(Tiles, WholeRowsComeBeforeMoreOfThem) {
  EXPECT_THAT(tile_of(input({4096, 256}) + input({256}), 8192), ElementsAre(8, 256));
}

TEST_F(Tiles, ATranspositionIsSquare) {
  EXPECT_THAT(tile_of(-transpose(input({2048, 2048}), Dims{1, 0}), 16384), ElementsAre(64, 64));
}

TEST_F(Tiles, AReducedRowStaysWholeBeyondTheBudget) {
  const Array x = input({64, 5000});
  EXPECT_THAT(tile_of(x - reduce(Op::Max, x, Dims{1}, true), 8192), ElementsAre(1, 5000));
}

}  // namespace
}  // namespace halcast::test
