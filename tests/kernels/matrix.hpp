// Operands for calling kernels, with inaccessible pages on both sides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/catalogue.hpp"
#include "tests/kernels/oracle.hpp"

namespace halcast::test {

// Those of the built catalogues that this CPU runs.
std::vector<const Catalogue*> usable_catalogues();

// Every tail of the widest vector, and lengths around each unrolled loop's.
std::vector<int64_t> row_lengths();
inline constexpr int64_t kLongestRow = 333;

enum class Placement : uint8_t { AtEnd, AtStart, Unaligned };
inline constexpr std::array kPlacements = {Placement::AtEnd, Placement::AtStart,
                                           Placement::Unaligned};

struct Layout {
  DType dtype;
  int64_t rows;
  int64_t columns;
  int64_t row_step;  // In elements.
  int64_t column_step;
};

// Rows with a gap between them.
inline Layout spaced(DType dtype, int64_t rows, int64_t columns, int64_t step = 1) {
  return {dtype, rows, columns, columns * std::abs(step) + 3, step};
}

class Matrix {
 public:
  Matrix(const Layout& layout, Placement placement);

  Operand operand() const;
  Bits at(int64_t row, int64_t column) const;
  void fill(const std::function<Bits(int64_t, int64_t)>& value) const;

  // Whether all bytes around and between the elements are as they began. Erases the elements.
  bool gaps_are_untouched() const;

 private:
  std::byte* address(int64_t row, int64_t column) const;

  Layout layout_;
  std::shared_ptr<std::byte> pages_;
  std::byte* origin_;
  std::span<std::byte> watched_;
};

}  // namespace halcast::test
