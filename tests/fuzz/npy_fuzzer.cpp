// Any bytes are either refused, or an array whose every element can be read and written back.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "cli/npy.hpp"
#include "halcast/error.hpp"

namespace halcast::cli {
namespace {

std::string_view bytes_of(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

void check_round_trip(const TensorView& view) {
  const Tensor tensor = cast_to(view.dtype, view);
  const std::string file = npy_header(tensor).append(bytes_of(tensor.data(), tensor.bytes()));
  const TensorView again = parse_npy(file).view;
  if (again.dtype != view.dtype || again.shape != view.shape ||
      bytes_of(again.data, tensor.bytes()) != bytes_of(tensor.data(), tensor.bytes())) {
    std::abort();
  }
}

void read(std::string_view bytes) {
  HeldView array;
  try {
    array = parse_npy(bytes);
  } catch (const Error&) {
    return;
  }
  check_round_trip(array.view);
}

}  // namespace
}  // namespace halcast::cli

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  halcast::cli::read(halcast::cli::bytes_of(data, size));
  return 0;
}
