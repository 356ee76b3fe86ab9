// Records the arithmetic and the guards of Sizes on this thread, for as long as it lives.
//
// Equal formulas share a node, and each node has the range of values that the guards so far allow.
// Most comparisons thus follow from earlier ones, and the others only narrow a range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/sizes/binding.hpp"
#include "runtime/sizes/size.hpp"

namespace halcast {

class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // The call's next number. Numbers that are equal now must stay equal: they become one Size.
  Size number(int64_t value);
  // The same for extents or strides. One that is -1, 0 or 1 must keep its value.
  Size extent(int64_t value);
  Sizes extents(std::span<const int64_t> values);
  // A number that must keep its value.
  int64_t fixed(int64_t value);

  size_t number_count() const { return number_count_; }

  // Makes the plan one for the present numbers alone. Does nothing on a thread with no Tape.
  static void pin_all();

  // Ends the recording. The Binding rewrites `targets`, which must not move, and which from now on
  // are plain integers.
  Binding finish(std::span<Size* const> targets) &&;

 private:
  friend class Size;
  using Wide = __int128;

  struct Node {
    Operation operation;
    Range range;
    int64_t value = 0;
    bool guarded = false;  // A Binding must compute it: to check its range, or for a later use.
  };
  struct Hash {
    size_t operator()(const Operation& operation) const;
  };

  Linear linear(Size size) const;
  Size size_of(int64_t value, Wide scale, int32_t node);
  std::pair<Wide, Wide> range_of(const Linear& linear) const;
  int32_t node_for(const Operation& operation, int64_t value);
  int32_t product_of(int32_t a, int32_t b);
  std::optional<int32_t> cancel(int32_t product, int32_t divisor);
  Size tie(int64_t value, Range range);

  Size sum(Size a, Size b);
  Size product(Size a, Size b);
  Size ratio(Size a, Size b);
  // Guards that a - b keeps its sign, or with `zero_only` just that it stays zero or not.
  void guard(Size a, Size b, bool zero_only);
  void narrow(int32_t node, Wide least, Wide most);
  void exclude(int32_t node, int64_t value);

  Tape* outer_;
  std::vector<Node> nodes_;
  std::unordered_map<Operation, int32_t, Hash> known_;
  std::unordered_map<int64_t, int32_t> numbers_;  // Their nodes, by value.
  size_t number_count_ = 0;
  Binding binding_;
};

}  // namespace halcast
