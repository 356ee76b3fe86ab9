#include "halcast/tensor.hpp"

#include <utility>

#include "runtime/memory.hpp"
#include "runtime/shape.hpp"

namespace halcast {

Tensor::Tensor(DType dtype, Dims shape) : Tensor(dtype, std::move(shape), nullptr) {
  data_ = allocate(bytes());
}

Tensor::Tensor(DType dtype, Dims shape, std::shared_ptr<void> data)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {}

}  // namespace halcast
