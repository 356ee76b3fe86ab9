// What the cut into steps needs to know of each value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include "graph/ir/graph.hpp"

namespace halcast {

// What a value's elements depend on.
enum class Origin : uint8_t { Constants, Shapes, Data };

struct ValueRole {
  Origin origin = Origin::Data;
  // Its node is a step of its own: an opaque node, or an If that data decides or that has a cut.
  bool is_apart = false;
  // It never goes from step to step. Each step that reads it has its node, and computes it again.
  bool is_repeated = false;
  // The node that gives it, if any, and that node's place among all the graph's.
  const Node* maker = nullptr;
  int32_t order = 0;
  // Not 0 if it decides a shape. A step that is given it, and finds at most this many elements,
  // plans with those as it does with extents: as the call's *numbers*.
  int64_t numbers = 0;
  const Shape* declared = nullptr;  // Of one of the graph's inputs.
};

// By ValueId.
class Roles : public std::vector<ValueRole> {
 public:
  explicit Roles(const Graph& graph);

  // These are false for kAbsent.
  bool is_constant(ValueId id) const { return id != kAbsent && at(id).origin == Origin::Constants; }
  bool is_data(ValueId id) const { return id != kAbsent && at(id).origin == Origin::Data; }
  bool is_repeated(ValueId id) const { return id != kAbsent && at(id).is_repeated; }
  // Computed from constants, and too large to have been folded.
  bool is_derived_constant(ValueId id) const { return is_constant(id) && at(id).maker != nullptr; }

  // Whether an input that a run computes decides the node's shape or branch.
  bool cuts(const Node& node, size_t input) const;

 private:
  bool find_origins(const Block& block, int32_t& order);
  void find_numbers(const Block& block);
  void find_repeated(const Graph& graph);
};

// The first output that is not left out, or kAbsent. It stands for its node.
ValueId first_output(const Node& node);

inline auto present(const ValueIds& ids) {
  return ids | std::views::filter([](ValueId id) { return id != kAbsent; });
}

}  // namespace halcast
