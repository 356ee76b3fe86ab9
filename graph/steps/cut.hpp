// Cuts a graph into steps, wherever a value that a run computes decides a shape or a branch.
//
//   n = ArgMax(x); y = Exp(Slice(x, 0, n))    is two fused steps: {ArgMax}, then {Slice, Exp}.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/steps/roles.hpp"

namespace halcast {

struct Step;

// The steps of a block, in the order that they run.
struct Sequence {
  const Block* block;
  std::vector<Step> steps;
  ValueIds results;  // Those of the block's outputs that its own steps define.
};

struct Step {
  enum class Kind : uint8_t {
    Fused,    // Nodes that are planned together.
    Opaque,   // One node that no tile loop expresses, and that finds its sizes as it runs.
    Control,  // One If, which runs one of `branches`.
  };

  Kind kind;
  size_t id = 0;  // Counts the graph's steps that have plans: all but control steps.
  // In the graph's order. Those on constants alone are in no step: see KeptConstants.
  std::vector<const Node*> nodes = {};
  ValueIds inputs = {};  // What it reads of other steps, and of the graph's inputs.
  ValueIds outputs = {};
  ValueIds released = {};      // What no later step reads.
  bool reads_numbers = false;  // Some input is one that ValueRole::numbers applies to.
  std::vector<Sequence> branches = {};
};

struct Cut {
  // The last step is fused, and gives the graph's outputs. Its first inputs are `inputs`.
  Cut(const Graph& graph, const ValueIds& inputs);

  Roles roles;
  size_t planned_steps = 0;
  Sequence main;
};

// By ValueId, whether the graph's outputs at those places need the value.
std::vector<bool> needed_values(const Graph& graph, std::span<const size_t> outputs);

}  // namespace halcast
