// What the sanitizers should see of the reader. test_cli.py checks it against NumPy.
#include "cli/npy.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "graph/ir/constants.hpp"
#include "halcast/error.hpp"
#include "runtime/shape.hpp"

namespace halcast::cli {
namespace {

std::string sample_file() {
  const Tensor tensor = tensor_of(DType::Int16, {2, 3}, "aabbccddeeff");
  return npy_header(tensor).append(bytes_of(tensor));
}

// Parses a copy that has no slack after it.
bool is_accepted(std::string_view file) try {
  const std::vector<char> bytes(file.begin(), file.end());
  const auto [view, owner] = parse_npy({bytes.data(), bytes.size()});
  const char* const end =
      static_cast<const char*>(view.data) + element_count(view.shape) * size_of(view.dtype);
  EXPECT_TRUE(owner || (view.data >= bytes.data() && end <= bytes.data() + bytes.size()));
  return true;
} catch (const Error&) {
  return false;
}

TEST(Npy, ElementsAreAlignedAndReadInPlace) {
  const std::string file = sample_file();
  const HeldView array = parse_npy(file);
  EXPECT_EQ(array.view.data, file.data() + 128);
  EXPECT_EQ(array.view.shape, Dims({2, 3}));
  EXPECT_EQ(array.view.dtype, DType::Int16);
}

TEST(Npy, EveryTruncationIsRefused) {
  const std::string file = sample_file();
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_FALSE(is_accepted(file.substr(0, size))) << size;
  }
}

TEST(Npy, NoChangeOfOneByteLeadsOutsideTheFile) {
  const std::string original = sample_file();
  for (size_t at = 0; at < original.size(); ++at) {
    std::string file = original;
    for (int byte = 0; byte < 256; ++byte) {
      file[at] = static_cast<char>(byte);
      EXPECT_TRUE(is_accepted(file) || file != original);
    }
  }
}

}  // namespace
}  // namespace halcast::cli
