#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "runtime/fail.hpp"
#include "tests/kernels/matrix.hpp"

namespace halcast::test {
namespace {

// The operands of one kernel and the oracle's results. Every pair of edge values meets in the first
// columns, whichever operands are uniform; the others are random.
class MapCase {
 public:
  MapCase(Op op, DType dtype, DType result, unsigned uniform)
      : op_(op),
        dtype_(dtype),
        result_(result),
        uniform_(uniform),
        rows_(std::ssize(edge_values(dtype)) | 1) {
    std::mt19937_64 random(uniform);
    if (uniform != 0) rows_ += kRandomRows;
    arguments_.resize(rows_ * kLongestRow);
    for (size_t operand = 0; operand < info_of(op).arity; ++operand)
      choose_operand(operand, random);
    for (const Arguments& arguments : arguments_)
      expected_.push_back(evaluate(op, dtype, result, arguments));
  }

  void check(const Catalogue& catalogue) {
    SCOPED_TRACE(
        text_of(name_of(catalogue.isa), " ", dtype_, " to ", result_, ", uniform ", uniform_));
    kernel_ = catalogue.find(map_key(op_, dtype_, result_, uniform_));
    first_seen_.assign(arguments_.size(), std::nullopt);
    ASSERT_TRUE(run(0, rows_, kLongestRow, Placement::Unaligned, false));
    for (const int64_t columns : row_lengths()) {
      for (const Placement placement : {Placement::AtEnd, Placement::AtStart}) {
        ASSERT_TRUE(
            run(columns % (rows_ - 1), 2, columns, placement, placement == Placement::AtStart))
            << columns << " columns";
      }
    }
  }

 private:
  static constexpr int64_t kRandomRows = 16;

  bool is_uniform(size_t operand) const { return (uniform_ >> operand & 1) != 0; }

  void choose_operand(size_t operand, std::mt19937_64& random) {
    const DType dtype = operand_dtype(op_, dtype_, operand);
    const std::vector<Bits> edges = edge_values(dtype);
    const int64_t period = std::ssize(edges) | 1;
    for (int64_t at = 0; at < std::ssize(arguments_); ++at) {
      const int64_t row = at / kLongestRow;
      const int64_t column = at % kLongestRow;
      const size_t edge = (row + (operand + 1) * column) % period;
      Bits& bits = arguments_[at][operand];
      bits = std::max(row, column) < period && edge < edges.size() ? edges[edge]
                                                                   : random_value(dtype, random);
      if (op_ == Op::Index && operand == 1) bits >>= 2;  // An extent is never negative.
      if (is_uniform(operand) && column > 0) bits = arguments_[at - 1][operand];
    }
  }

  // A result within its bound must then be the same in every lane and tail.
  bool is_right(size_t at, Bits actual) {
    if (!expected_[at]) return op_ != Op::Index || actual == 0;
    if (op_ == Op::Where) return actual == *expected_[at];
    if (!is_approximate(op_, dtype_)) return same(result_, actual, *expected_[at]);
    if (first_seen_[at]) return same(result_, actual, *first_seen_[at]);
    first_seen_[at] = actual;
    return within_bound(op_, dtype_, arguments_[at], actual);
  }

  bool names(const Fault& fault, size_t at) const {
    const auto widen = [&](size_t operand) {
      return static_cast<int64_t>(*evaluate(Op::Cast, operand_dtype(op_, dtype_, operand),
                                            DType::Int64, {arguments_[at][operand]}));
    };
    return fault.instruction == info_of(op_).arity && fault.first == widen(0) &&
           fault.second == widen(1);
  }

  testing::AssertionResult run(int64_t first_row, int64_t rows, int64_t columns,
                               Placement placement, bool in_place) {
    const auto place = [&](int64_t row, int64_t column) {
      return (first_row + row) * kLongestRow + column;
    };
    std::vector<Matrix> matrices;
    std::vector<Operand> operands;
    std::optional<Matrix> output;
    for (size_t operand = 0; operand < info_of(op_).arity; ++operand) {
      const DType dtype = operand_dtype(op_, dtype_, operand);
      const Matrix& input = matrices.emplace_back(
          spaced(dtype, rows, columns, is_uniform(operand) ? 0 : 1), placement);
      input.fill(
          [&](int64_t row, int64_t column) { return arguments_[place(row, column)][operand]; });
      operands.push_back(input.operand());
      if (in_place && !is_uniform(operand) && size_of(dtype) == size_of(result_)) output = input;
    }
    if (!output) output.emplace(spaced(result_, rows, columns), placement);
    operands.push_back(output->operand());

    Fault fault;
    kernel_(operands.data(), rows, columns, &fault);

    bool has_error = false;
    bool names_error = false;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const size_t at = place(row, column);
        has_error |= !expected_[at];
        names_error = names_error || (!expected_[at] && names(fault, at));
        if (is_right(at, output->at(row, column))) continue;
        return testing::AssertionFailure()
               << "column " << column << ": "
               << decode(operand_dtype(op_, dtype_, 0), arguments_[at][0]) << ", "
               << decode(dtype_, arguments_[at][1]) << " " << testing::PrintToString(arguments_[at])
               << " gave bits " << output->at(row, column) << ", not " << expected_[at].value_or(0);
      }
    }
    if (has_error ? !names_error : fault.instruction >= 0)
      return testing::AssertionFailure() << "wrong fault";
    return testing::AssertionResult(output->gaps_are_untouched()) << "wrote outside the output";
  }

  Op op_;
  DType dtype_;
  DType result_;
  unsigned uniform_;
  int64_t rows_;
  std::vector<Arguments> arguments_;
  std::vector<std::optional<Bits>> expected_;
  std::vector<std::optional<Bits>> first_seen_;
  Kernel kernel_ = nullptr;
};

void check_everywhere(Op op, DType dtype, DType result, unsigned uniform) {
  MapCase map_case(op, dtype, result, uniform);
  for (const Catalogue* catalogue : usable_catalogues()) map_case.check(*catalogue);
}

class Map : public testing::TestWithParam<size_t> {};

TEST_P(Map, MatchesTheOracleOnEveryDtypeAndLayout) {
  const OpInfo& info = kOps[GetParam()];
  for (const auto& [dtype, name, size, category] : kDTypes) {
    if (!contains(info.dtypes, dtype) || (is_half(dtype) && has_trait(info.op, kCostly))) continue;
    if (info.op == Op::Cast) {
      for (const DTypeInfo& to : kDTypes) {
        if (to.dtype != dtype) check_everywhere(Op::Cast, dtype, to.dtype, 0);
      }
      continue;
    }
    for (unsigned uniform = 0; uniform + 1 < 1U << info.arity; ++uniform) {
      check_everywhere(info.op, dtype, result_dtype(info.op, dtype), uniform);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Ops, Map, testing::Range(size_t{0}, kOps.size()),
                         [](const auto& test) { return std::string(kOps[test.param].name); });

void expect_casts(DType from, DType to, const std::function<Bits(int64_t, int64_t)>& value) {
  constexpr int64_t kCount = 1 << 16;
  const Matrix input(spaced(from, 1, kCount), Placement::AtEnd);
  const Matrix output(spaced(to, 1, kCount), Placement::AtEnd);
  input.fill(value);
  const std::array operands = {input.operand(), output.operand()};
  for (const Catalogue* catalogue : usable_catalogues()) {
    catalogue->find(map_key(Op::Cast, from, to, 0))(operands.data(), 1, kCount, nullptr);
    for (int64_t at = 0; at < kCount; ++at) {
      ASSERT_TRUE(same(to, output.at(0, at), *evaluate(Op::Cast, from, to, {input.at(0, at)})))
          << text_of(name_of(catalogue->isa), " ", from, " to ", to, " of bits ", input.at(0, at));
    }
  }
}

TEST(Casts, Int64IsExactOnBothSidesOf32Bits) {
  for (const DType real : {DType::Float32, DType::Float64}) {
    for (const int64_t edge : {int64_t{1} << 31, -(int64_t{1} << 31)}) {
      const auto near = [&](int64_t at) { return edge + at - 1001; };
      expect_casts(DType::Int64, real, [&](int64_t, int64_t at) { return near(at); });
      expect_casts(real, DType::Int64,
                   [&](int64_t, int64_t at) { return encode(real, near(at) + 0.5); });
    }
  }
}

TEST(Halves, EveryValueWidensExactly) {
  for (const DType half : {DType::Float16, DType::BFloat16}) {
    expect_casts(half, DType::Float32, [](int64_t, int64_t bits) { return bits; });
  }
}

TEST(Halves, EveryTieAndItsNeighboursRoundOnce) {
  for (const DType half : {DType::Float16, DType::BFloat16}) {
    for (const DType wide : {DType::Float32, DType::Float64}) {
      for (const int nudge : {-1, 0, 1}) {
        expect_casts(wide, half, [&](int64_t, int64_t bits) {
          return encode(wide, (decode(half, bits) + decode(half, (bits + 1) & 0xffff)) / 2) + nudge;
        });
      }
    }
  }
}

}  // namespace
}  // namespace halcast::test
