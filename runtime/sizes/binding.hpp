// What is left of a Tape once a plan is made: a short program that checks the guards on the numbers
// of another call, and rewrites the plan's Sizes for them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace halcast {

// offset + scale * the value of a node.
struct Linear {
  int64_t offset = 0;
  int64_t scale = 0;
  int32_t node = 0;
  bool operator==(const Linear&) const = default;
};

struct Operation {
  // A Number is the call's number at place `a.offset`.
  enum class Kind : uint8_t { Number, Sum, Product, Ratio };

  Kind kind = Kind::Number;
  Linear a = {};
  Linear b = {};
  bool operator==(const Operation&) const = default;
};

struct Range {
  int64_t least = 0;
  int64_t most = 0;
};

class Binding {
 public:
  // False, with the plan unchanged, if the numbers fail a guard. Allocates nothing.
  bool bind(std::span<const int64_t> numbers);

 private:
  friend class Tape;

  struct Node {
    Operation operation;
    Range range;
  };
  // The call's number at `place` must have that value.
  struct Tie {
    size_t place;
    Linear value;
  };
  // The node must not have that value.
  struct Exclusion {
    int32_t node;
    int64_t value;
  };
  struct Patch {
    int64_t* target;
    Linear value;
  };

  bool compute(const Node& node, std::span<const int64_t> numbers, int64_t& result) const;
  // Wraps, where `compute` would refuse.
  int64_t value_of(const Linear& linear) const;

  std::vector<Node> nodes_;  // From node 1 on.
  std::vector<Tie> ties_;
  std::vector<Exclusion> exclusions_;
  std::vector<Patch> patches_;
  std::vector<int64_t> values_;  // By node.
};

}  // namespace halcast
