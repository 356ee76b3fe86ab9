#include "tests/kernels/matrix.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>
#include <stdexcept>

namespace halcast::test {
namespace {

constexpr int64_t kGuard = 1 << 16;  // A whole number of pages on any CPU.
constexpr int64_t kCapacity = 1 << 20;
constexpr int64_t kMargin = 256;
constexpr Bits kFiller = 0xa5a5a5a5a5a5a5a5;

// Recycled, since mapping would take most of the tests' time.
std::shared_ptr<std::byte> guarded_pages() {
  static std::vector<std::byte*> idle;
  if (idle.empty()) {
    void* const mapping =
        mmap(nullptr, kCapacity + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    idle.push_back(static_cast<std::byte*>(mapping) + kGuard);
    mprotect(idle.back(), kCapacity, PROT_READ | PROT_WRITE);
  }
  std::byte* const pages = idle.back();
  idle.pop_back();
  return {pages, [](std::byte* released) { idle.push_back(released); }};
}

}  // namespace

std::vector<const Catalogue*> usable_catalogues() {
  std::vector<const Catalogue*> usable;
  for (const Catalogue* catalogue : built_catalogues()) {
    if (cpu_supports(catalogue->isa)) usable.push_back(catalogue);
  }
  if (usable.empty()) throw std::runtime_error("this CPU runs none of the built kernels");
  return usable;
}

std::vector<int64_t> row_lengths() {
  std::vector<int64_t> lengths(66);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {127, 128, 129, 255, 256, 257, kLongestRow});
  return lengths;
}

Matrix::Matrix(const Layout& layout, Placement placement)
    : layout_(layout), pages_(guarded_pages()) {
  const int64_t size = size_of(layout.dtype);
  const int64_t down = (layout.rows - 1) * layout.row_step * size;
  const int64_t across = (layout.columns - 1) * layout.column_step * size;
  const int64_t bytes = std::abs(down) + std::abs(across) + size;
  if (bytes >= kCapacity) throw std::length_error("the matrix is too large");
  const int64_t start = placement == Placement::AtEnd     ? kCapacity - bytes
                        : placement == Placement::AtStart ? 0
                                                          : 1;
  origin_ = pages_.get() + start - std::min<int64_t>(down, 0) - std::min<int64_t>(across, 0);
  watched_ = {pages_.get() + std::max<int64_t>(start - kMargin, 0),
              pages_.get() + std::min(start + bytes + kMargin, kCapacity)};
  std::ranges::fill(watched_, static_cast<std::byte>(kFiller));
}

std::byte* Matrix::address(int64_t row, int64_t column) const {
  return origin_ + (row * layout_.row_step + column * layout_.column_step) * size_of(layout_.dtype);
}

Operand Matrix::operand() const {
  const int64_t size = size_of(layout_.dtype);
  return {reinterpret_cast<uint64_t>(origin_), layout_.row_step * size, layout_.column_step * size};
}

Bits Matrix::at(int64_t row, int64_t column) const {
  Bits bits = 0;
  std::memcpy(&bits, address(row, column), size_of(layout_.dtype));
  return bits;
}

void Matrix::fill(const std::function<Bits(int64_t, int64_t)>& value) const {
  for (int64_t row = 0; row < layout_.rows; ++row) {
    for (int64_t column = 0; column < (layout_.column_step == 0 ? 1 : layout_.columns); ++column) {
      const Bits bits = value(row, column);
      std::memcpy(address(row, column), &bits, size_of(layout_.dtype));
    }
  }
}

bool Matrix::gaps_are_untouched() const {
  fill([](int64_t, int64_t) { return kFiller; });
  return std::ranges::all_of(
      watched_, [](std::byte byte) { return byte == static_cast<std::byte>(kFiller); });
}

}  // namespace halcast::test
