#include "graph/ir/constants.hpp"

#include <algorithm>
#include <utility>

namespace halcast {

Tensor tensor_of(DType dtype, Dims shape, const void* elements) {
  Tensor tensor(dtype, std::move(shape));
  std::copy_n(static_cast<const char*>(elements), tensor.bytes(),
              static_cast<char*>(tensor.data()));
  return tensor;
}

Tensor int64_list(Ints elements) {
  return tensor_of(DType::Int64, {std::ssize(elements)}, elements.data());
}

bool identical(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         (a.data() == b.data() || bytes_of(a) == bytes_of(b));
}

}  // namespace halcast
