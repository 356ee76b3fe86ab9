#include <gtest/gtest.h>

#include "runtime/fail.hpp"
#include "tests/kernels/matrix.hpp"

namespace halcast::test {
namespace {

// Runs `key` on `inputs` and an output of `layout`, on every instruction set.
void expect_output(KernelKey key, std::vector<Operand> operands, const Layout& layout,
                   Placement placement, const std::function<Bits(int64_t, int64_t)>& expected) {
  operands.emplace_back();
  for (const Catalogue* catalogue : usable_catalogues()) {
    SCOPED_TRACE(text_of(name_of(catalogue->isa), " variant ", key.variant, ", ", layout.rows,
                         " by ", layout.columns));
    const Matrix output(layout, placement);
    operands.back() = output.operand();
    catalogue->find(key)(operands.data(), layout.rows, layout.columns, nullptr);
    for (int64_t row = 0; row < layout.rows; ++row) {
      for (int64_t column = 0; column < layout.columns; ++column) {
        ASSERT_EQ(output.at(row, column), expected(row, column)) << row << ", " << column;
      }
    }
    ASSERT_TRUE(output.gaps_are_untouched());
  }
}

class Move : public testing::TestWithParam<int> {
 protected:
  static DType dtype() { return unsigned_of_size(GetParam()); }

  Matrix random_matrix(const Layout& layout, Placement placement) {
    Matrix matrix(layout, placement);
    matrix.fill([&](int64_t, int64_t) { return random_(); });
    return matrix;
  }

  void expect_copy(KernelKind kind, int variant, const Layout& from, const Layout& to) {
    for (const Placement placement : kPlacements) {
      if (HasFailure()) return;
      const Matrix source = random_matrix(from, placement);
      expect_output(copy_key(kind, size_of(from.dtype), variant), {source.operand()}, to, placement,
                    [&](int64_t row, int64_t column) { return source.at(row, column); });
    }
  }

  // The table's operand is its middle row, so that offsets have both signs.
  void expect_gather(GatherForm form, int64_t table_step, int64_t columns, Placement placement) {
    constexpr int64_t kEntries = 9;
    constexpr int64_t kRows = 20;
    const Layout layout = spaced(dtype(), kEntries, columns, table_step);
    const Matrix table = random_matrix(layout, placement);
    Operand middle = table.operand();
    middle.address += kEntries / 2 * std::exchange(middle.row_stride, 0);
    const Matrix offsets(spaced(DType::Int64, kRows, columns, form == GatherForm::Rows ? 0 : 1),
                         placement);
    offsets.fill(
        [&](int64_t, int64_t) { return (random_() % kEntries - kEntries / 2) * layout.row_step; });
    expect_output(
        gather_key(GetParam(), form), {middle, offsets.operand()}, spaced(dtype(), kRows, columns),
        placement, [&](int64_t row, int64_t column) {
          return table.at(
              static_cast<int64_t>(offsets.at(row, column)) / layout.row_step + kEntries / 2,
              column);
        });
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_P(Move, CopyRowsCopiesEachSizeClass) {
  for (const int64_t columns : row_lengths()) {
    const Layout bytes = spaced(DType::UInt8, 3, columns * GetParam());
    expect_copy(KernelKind::CopyRows, 0, bytes, bytes);
  }
}

TEST_P(Move, FillRepeatsEachRowsValue) {
  for (const int64_t columns : row_lengths()) {
    expect_copy(KernelKind::Fill, 0, spaced(dtype(), 3, columns, 0), spaced(dtype(), 3, columns));
  }
}

TEST_P(Move, DeinterleaveStopsAtTheLastElement) {
  for (const int step : {-1, 2, 3, 4}) {
    for (const int64_t columns : row_lengths()) {
      expect_copy(KernelKind::Deinterleave, step, spaced(dtype(), 2, columns, step),
                  spaced(dtype(), 2, columns));
    }
  }
}

TEST_P(Move, InterleaveWritesOneRun) {
  for (int columns = 2; columns <= kMaxStep; ++columns) {
    for (const int64_t rows : row_lengths()) {
      expect_copy(KernelKind::Interleave, columns, {dtype(), rows, columns, 1, -rows - 5},
                  {dtype(), rows, columns, columns, 1});
    }
  }
}

TEST_P(Move, TransposeCoversEveryEdge) {
  const std::array sides = {1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 64, 75};
  for (const int64_t rows : sides) {
    for (const int64_t columns : sides) {
      expect_copy(KernelKind::Transpose, 0, {dtype(), rows, columns, 1, rows + 1},
                  spaced(dtype(), rows, columns));
    }
  }
}

TEST_P(Move, CopyAnyTakesAnyStrides) {
  for (const int64_t columns : row_lengths()) {
    expect_copy(KernelKind::CopyAny, 0, spaced(dtype(), 3, columns, -5),
                {dtype(), 3, columns, -1, 4});
  }
}

TEST_P(Move, GatherReadsAtOffsetsFromTheTable) {
  for (const int64_t columns : row_lengths()) {
    for (const Placement placement : kPlacements) {
      expect_gather(GatherForm::Rows, 1, columns, placement);
      expect_gather(GatherForm::Elements, 0, columns, placement);
      expect_gather(GatherForm::Any, -3, columns, placement);
      if (HasFailure()) return;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Bytes, Move, testing::Values(1, 2, 4, 8),
                         testing::PrintToStringParamName());

TEST(Count, GivesAddressesWithoutReadingThem) {
  constexpr int64_t kFar = int64_t{1} << 40;
  for (const int64_t columns : row_lengths()) {
    expect_output(
        count_key(), {{5, kFar, -kFar - 7}}, spaced(DType::Int64, 3, columns), Placement::AtEnd,
        [&](int64_t row, int64_t column) { return 5 + row * kFar - column * (kFar + 7); });
  }
}

TEST(Rows, AnOutputMayAccumulateThem) {
  constexpr int64_t kRows = 5;
  for (const Catalogue* catalogue : usable_catalogues()) {
    for (const int64_t columns : row_lengths()) {
      const Matrix terms(spaced(DType::Int32, kRows, columns), Placement::AtEnd);
      const Matrix sum({DType::Int32, 1, columns, 0, 1}, Placement::AtEnd);
      terms.fill([](int64_t, int64_t column) { return column; });
      sum.fill([](int64_t, int64_t) { return 1; });
      const std::array operands = {sum.operand(), terms.operand(), sum.operand()};
      catalogue->find(map_key(Op::Add, DType::Int32, DType::Int32, 0))(operands.data(), kRows,
                                                                       columns, nullptr);
      for (int64_t column = 0; column < columns; ++column)
        ASSERT_EQ(sum.at(0, column), 1 + kRows * column);
    }
  }
}

}  // namespace
}  // namespace halcast::test
