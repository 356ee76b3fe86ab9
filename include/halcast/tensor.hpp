// Tensors as callers hand them in and get them back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "halcast/dtype.hpp"
#include "halcast/small_vector.hpp"

namespace halcast {

inline constexpr size_t kMaxRank = 32;

// One number for each axis, outermost first.
using Dims = SmallVector<int64_t, 6>;

// Memory that someone else owns. Strides count elements and may be zero or negative.
struct TensorView {
  void* data = nullptr;  // The element at index 0 on every axis. It need not be aligned.
  DType dtype = DType::Float32;
  Dims shape;
  Dims strides = {};  // Empty means row-major.
};

// A row-major tensor that shares ownership of its elements: a copy refers to the same ones.
class Tensor {
 public:
  Tensor() = default;
  // Uninitialised elements from the buffer pool. Throws Error if they cannot fit in memory.
  Tensor(DType dtype, Dims shape);
  // Elements that `data` keeps alive, such as part of a mapped file.
  Tensor(DType dtype, Dims shape, std::shared_ptr<void> data);

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t bytes() const { return static_cast<size_t>(size_) * size_of(dtype_); }
  void* data() const { return data_.get(); }
  const std::shared_ptr<void>& owner() const { return data_; }
  TensorView view() const { return {data(), dtype_, shape_}; }

  // T must have the size of the dtype.
  template <typename T>
  std::span<T> elements() const {
    return {static_cast<T*>(data()), static_cast<size_t>(size_)};
  }

 private:
  DType dtype_ = DType::Float32;
  Dims shape_{0};
  int64_t size_ = 0;
  std::shared_ptr<void> data_;
};

}  // namespace halcast
