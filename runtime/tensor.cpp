#include "halcast/tensor.hpp"

#include <utility>

#include "runtime/memory.hpp"
#include "runtime/shape.hpp"

namespace halcast {
namespace {

// For a shared_ptr's own block, which the pool hands out faster than the heap does.
template <typename T>
struct FromPool {
  using value_type = T;

  FromPool() = default;
  template <typename Other>
  explicit FromPool(FromPool<Other> /*other*/) {}

  T* allocate(size_t count) {
    return reinterpret_cast<T*>(halcast::allocate(count * sizeof(T)).release());
  }
  void deallocate(T* block, size_t count) {
    ReturnToPool{count * sizeof(T)}(reinterpret_cast<std::byte*>(block));
  }
  bool operator==(const FromPool&) const = default;
};

}  // namespace

Tensor::Tensor(DType dtype, Dims shape) : Tensor(dtype, std::move(shape), nullptr) {
  data_ = {allocate(bytes()).release(), ReturnToPool{bytes()}, FromPool<std::byte>()};
}

Tensor::Tensor(DType dtype, Dims shape, std::shared_ptr<void> data)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {}

}  // namespace halcast
