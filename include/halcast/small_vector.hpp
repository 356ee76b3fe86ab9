// A vector that holds its first N elements inline, so that small calls never allocate.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

namespace halcast {

template <typename T, size_t N>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // Not `= default`, under which `{}` would zero the inline storage.
  SmallVector() {}  // NOLINT(modernize-use-equals-default)
  explicit SmallVector(size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { append(values); }
  explicit SmallVector(std::span<const T> values) { append(values); }
  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    std::copy(first, last, std::back_inserter(*this));
  }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t at) { return data_[at]; }
  const T& operator[](size_t at) const { return data_[at]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t count) {
    if (count > capacity_) grow(count);
  }
  // Arguments may refer to elements of this vector.
  template <typename... Args>
  T& emplace_back(Args&&... args) {
    if (size_ == capacity_) [[unlikely]] {
      T value(std::forward<Args>(args)...);
      grow(size_ + 1);
      return *std::construct_at(data_ + size_++, std::move(value));
    }
    return *std::construct_at(data_ + size_++, std::forward<Args>(args)...);
  }
  void push_back(const T& value) { emplace_back(value); }
  void push_back(T&& value) { emplace_back(std::move(value)); }
  void pop_back() { std::destroy_at(data_ + --size_); }
  void append(std::span<const T> values) {
    reserve(size_ + values.size());
    for (const T& value : values) emplace_back(value);
  }
  void resize(size_t count, const T& value = T()) {
    while (size_ > count) pop_back();
    while (size_ < count) emplace_back(value);
  }
  void clear() {
    std::destroy_n(data_, size_);
    size_ = 0;
  }
  T* insert(const T* position, T value) {
    const ptrdiff_t at = position - data_;
    emplace_back(std::move(value));
    std::rotate(begin() + at, end() - 1, end());
    return begin() + at;
  }
  T* erase(const T* first, const T* last) {
    T* const gap = begin() + (first - data_);
    T* const kept = std::move(begin() + (last - data_), end(), gap);
    while (end() != kept) pop_back();
    return gap;
  }
  T* erase(const T* position) { return erase(position, position + 1); }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::ranges::equal(a, b);
  }

 private:
  T* inline_data() { return reinterpret_cast<T*>(storage_); }

  [[gnu::noinline]] void grow(size_t count) {
    const size_t capacity = std::max(count, 2 * capacity_);
    T* const data = std::allocator<T>().allocate(capacity);
    const size_t size = size_;
    std::uninitialized_move_n(data_, size, data);
    release();
    data_ = data;
    size_ = size;
    capacity_ = capacity;
  }

  // Leaves the vector empty and inline.
  void release() {
    clear();
    if (capacity_ > N) std::allocator<T>().deallocate(data_, capacity_);
    data_ = inline_data();
    capacity_ = N;
  }

  // Needs this vector empty and inline, and leaves `other` so.
  void take(SmallVector& other) {
    if (other.capacity_ > N) {
      data_ = std::exchange(other.data_, other.inline_data());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, N);
    } else {
      for (T& value : other) std::construct_at(data_ + size_++, std::move(value));
      other.clear();
    }
  }

  T* data_ = inline_data();
  size_t size_ = 0;
  size_t capacity_ = N;
  alignas(T) std::byte storage_[N * sizeof(T)];
};

}  // namespace halcast
