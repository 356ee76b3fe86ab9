// Tensors that stay in the layout in which they were found.
#pragma once

#include <memory>

#include "halcast/tensor.hpp"

namespace halcast::cli {

struct HeldView {
  TensorView view;
  std::shared_ptr<const void> owner;  // Keeps the elements alive.
};

inline HeldView hold(const Tensor& tensor) { return {tensor.view(), tensor.owner()}; }

// A row-major copy, under the rules of ONNX's Cast.
Tensor cast_to(DType dtype, const TensorView& view);

}  // namespace halcast::cli
