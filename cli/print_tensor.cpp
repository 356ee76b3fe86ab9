#include "cli/print_tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "cli/held_view.hpp"
#include "runtime/fail.hpp"

namespace halcast::cli {
namespace {

constexpr int64_t kMaxRows = 16;
constexpr int64_t kMaxColumns = 8;
constexpr int64_t kGap = -1;

using Line = std::vector<std::string>;

// All indices below `count`, or the first and last few around kGap.
std::vector<int64_t> shown_indices(int64_t count, int64_t limit) {
  std::vector<int64_t> indices;
  for (int64_t index = 0; index < count; ++index) {
    if (count > limit && index == limit / 2 - 1) {
      indices.push_back(kGap);
      index = count - index;
    }
    indices.push_back(index);
  }
  return indices;
}

// Floats get the fewest digits that read back exactly. The dtype is no 16-bit float.
std::string element_text(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::Float32) return fmt::format("{}", tensor.elements<float>()[index]);
  if (dtype == DType::Float64) return fmt::format("{}", tensor.elements<double>()[index]);
  const int size = size_of(dtype);
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char*>(tensor.data()) + index * size, size);
  if (dtype == DType::Bool) return bits != 0 ? "true" : "false";
  const int spare = 64 - 8 * size;
  return is_signed(dtype) ? to_text(static_cast<int64_t>(bits << spare) >> spare) : to_text(bits);
}

// The row's place on all axes but the last.
std::string row_label(const Dims& shape, int64_t row) {
  Dims index(shape.size() - 1);
  for (size_t axis = index.size(); axis-- > 0; row /= shape[axis]) index[axis] = row % shape[axis];
  return to_text(index);
}

std::vector<Line> lines_of(const Tensor& tensor) {
  const Dims& shape = tensor.shape();
  const int64_t columns = shape.empty() ? 1 : shape.back();
  std::vector<Line> lines;
  for (const int64_t row : shown_indices(tensor.size() / columns, kMaxRows)) {
    Line& line = lines.emplace_back();
    if (shape.size() > 1) line.push_back(row == kGap ? "..." : row_label(shape, row));
    if (row == kGap) continue;
    for (const int64_t column : shown_indices(columns, kMaxColumns)) {
      line.push_back(column == kGap ? "..." : element_text(tensor, row * columns + column));
    }
  }
  return lines;
}

void print_aligned(const std::vector<Line>& lines) {
  std::vector<size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (size_t at = 0; at < line.size(); ++at) widths[at] = std::max(widths[at], line[at].size());
  }
  for (const Line& line : lines) {
    for (size_t at = 0; at < line.size(); ++at) fmt::print("  {:>{}}", line[at], widths[at]);
    fmt::print("\n");
  }
}

}  // namespace

void print_tensor(std::string_view name, const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  fmt::print("{}: {}\n", name, text_of(dtype, tensor.shape()));
  if (tensor.size() == 0) return;
  print_aligned(lines_of(is_half(dtype) ? cast_to(DType::Float32, tensor.view()) : tensor));
}

}  // namespace halcast::cli
