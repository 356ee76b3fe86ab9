// Ops whose results are as many as the data selects.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "graph/ops/row.hpp"

namespace halcast::ops {
namespace {

// A comparison, since a cast of a bool would keep any byte that a caller's array holds.
Arrays nonzero_mask(const Call& call) {
  const Array& x = call.input(0);
  return {map(Op::NotEqual, {x, call.builder.integer(0, x.dtype)})};
}

// Writes the positions of the ones among `count` bytes of 0 or 1, and returns the end of them.
int64_t* find_ones(const uint8_t* bytes, int64_t count, int64_t* found) {
  static_assert(std::endian::native == std::endian::little);
  // A product with this has bit 0 of each of eight bytes in its top byte.
  constexpr uint64_t kBytesToBits = 0x0102'0408'1020'4080;
  int64_t at = 0;
  for (; at + 64 <= count; at += 64) {
    std::array<uint64_t, 8> words;
    std::memcpy(words.data(), bytes + at, sizeof words);
    uint64_t bits = 0;
    for (int word = 0; word < 8; ++word) bits |= words[word] * kBytesToBits >> 56 << 8 * word;
    for (; bits != 0; bits &= bits - 1) *found++ = at + std::countr_zero(bits);
  }
  for (; at < count; ++at) {
    if (bytes[at] != 0) *found++ = at;
  }
  return found;
}

// The result has a row of coordinates for each axis.
void list_nonzero(const OpaqueCall& call) {
  const Dims& shape = call.operands[0].shape;
  const std::span mask(static_cast<const uint8_t*>(call.operands[0].data), element_count(shape));
  const int64_t rank = std::ssize(shape);
  const int64_t count = std::ranges::count(mask, 1);
  auto* const coordinates = static_cast<int64_t*>(call.make_output(DType::Int64, {rank, count}));
  if (rank == 0 || count == 0) return;
  int64_t* const columns = coordinates + (rank - 1) * count;
  Dims row(rank - 1, 0);
  for (int64_t first = 0, done = 0; done < count; first += shape.back()) {
    const int64_t end = find_ones(&mask[first], shape.back(), columns + done) - columns;
    for (int64_t axis = 0; axis < rank - 1; ++axis) {
      std::fill_n(coordinates + axis * count + done, end - done, row[axis]);
    }
    done = end;
    for (size_t axis = row.size(); axis-- > 0 && ++row[axis] == shape[axis];) row[axis] = 0;
  }
}

Answer nonzero_shape(const Site& site) {
  // Runtimes differ on a scalar.
  if (site.shape().empty()) return std::nullopt;
  return Exprs{{std::ssize(site.shape())}, site.symbols.unknown_extent()};
}

constexpr Row kRows[] = {
    {"NonZero",
     OpaqueOp{nonzero_mask, list_nonzero},
     kAll,
     1,
     kBounded,
     {nonzero_shape, always<DType::Int64>}},
};

}  // namespace

std::span<const Row> selection_rows() { return kRows; }

}  // namespace halcast::ops
