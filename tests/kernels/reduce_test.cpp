#include <gtest/gtest.h>

#include <cmath>

#include "runtime/fail.hpp"
#include "tests/kernels/matrix.hpp"

namespace halcast::test {
namespace {

// Rows that a wrong order, a lost element or a wrong start would each change.
std::vector<std::vector<Bits>> rows_for(Op op, DType dtype, int64_t columns,
                                        std::mt19937_64& random) {
  const std::vector<Bits> edges = edge_values(dtype);
  std::vector<std::vector<Bits>> rows(4);
  std::uniform_real_distribution<double> near_one(0.7, 1.35);
  for (int64_t column = 0; column < columns; ++column) {
    const Bits odd = random_value(dtype, random) | (op == Op::Mul ? 1 : 0);
    rows[0].push_back(is_float(dtype) ? encode(dtype, near_one(random)) : odd);
    rows[1].push_back(encode(dtype, -0.0));
    rows[2].push_back(edges[columns % edges.size()]);
    rows[3].push_back(encode(dtype, column + 1 == columns ? 0.0 : -0.0));
  }
  rows[2][random() % columns] = edges[random() % edges.size()];
  return rows;
}

void check_reduction(Op op, DType dtype, int64_t columns, std::mt19937_64& random) {
  const auto rows = rows_for(op, dtype, columns, random);
  for (const Placement placement : kPlacements) {
    const Matrix input(spaced(dtype, std::ssize(rows), columns), placement);
    input.fill([&](int64_t row, int64_t column) { return rows[row][column]; });
    for (const Catalogue* catalogue : usable_catalogues()) {
      const Matrix output(spaced(dtype, std::ssize(rows), 1), placement);
      const std::array operands = {input.operand(), output.operand()};
      catalogue->find(reduce_key(op, dtype))(operands.data(), std::ssize(rows), columns, nullptr);
      for (int64_t row = 0; row < std::ssize(rows); ++row) {
        ASSERT_TRUE(same(dtype, output.at(row, 0), reduce(op, dtype, rows[row])))
            << text_of(name_of(catalogue->isa), " ", info_of(op).name, " ", dtype, ", row ", row,
                       " of ", columns);
      }
      ASSERT_TRUE(output.gaps_are_untouched());
    }
  }
}

TEST(Reduce, FollowsTheFixedOrder) {
  std::mt19937_64 random(1);
  std::vector<int64_t> lengths = row_lengths();
  lengths.push_back(kReduceBlock);
  for (const OpInfo& info : kOps) {
    for (const auto& [dtype, name, size, category] : kDTypes) {
      if (!has_trait(info.op, kReduces) || !contains(info.dtypes, dtype) || is_half(dtype))
        continue;
      for (const int64_t columns : lengths) {
        ASSERT_NO_FATAL_FAILURE(check_reduction(info.op, dtype, columns, random));
      }
    }
  }
}

TEST(Reduce, ExtremesKeepEveryNaN) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Bits sign = encode(dtype, -0.0);
    const Bits infinity = encode(dtype, INFINITY);
    const std::array nans = {infinity + 1, sign - 1, sign | (infinity + 1), sign | (sign - 1)};
    const Matrix input(spaced(dtype, nans.size(), 21), Placement::AtEnd);
    input.fill([&](int64_t row, int64_t column) {
      return column == 6 * row ? nans[row] : infinity | column % 2 * sign;
    });
    for (const Catalogue* catalogue : usable_catalogues()) {
      for (const Op op : {Op::Min, Op::Max}) {
        const Matrix output(spaced(dtype, nans.size(), 1), Placement::AtEnd);
        const std::array operands = {input.operand(), output.operand()};
        catalogue->find(reduce_key(op, dtype))(operands.data(), nans.size(), 21, nullptr);
        for (int64_t row = 0; row < std::ssize(nans); ++row) {
          EXPECT_TRUE(std::isnan(decode(dtype, output.at(row, 0))))
              << text_of(name_of(catalogue->isa), " ", info_of(op).name, " of bits ", nans[row]);
        }
      }
    }
  }
}

}  // namespace
}  // namespace halcast::test
