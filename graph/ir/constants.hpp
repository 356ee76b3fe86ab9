// Makes and inspects the small tensors that graphs are full of.
#pragma once

#include <cstddef>
#include <string_view>

#include "halcast/tensor.hpp"
#include "runtime/shape.hpp"

namespace halcast {

// Copies `elements`.
Tensor tensor_of(DType dtype, Dims shape, const void* elements);
Tensor int64_list(Ints elements);

inline std::string_view bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.bytes()};
}

// The same dtype, shape and bits.
bool identical(const Tensor& a, const Tensor& b);

}  // namespace halcast
