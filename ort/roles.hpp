// What each node would cost if ONNX Runtime kept it.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ir/graph.hpp"
#include "ort/links.hpp"

namespace halcast::ort {

enum class Role : uint8_t {
  Foreign,  // halcast cannot run it, or taking it would undo a better fusion.
  Alias,    // A new shape for the same memory.
  Free,     // Arithmetic on shapes, or something that a matrix product absorbs.
  Copy,     // One pass that only moves elements.
  Light,    // One pass that is bound by memory.
  Heavy,    // Several passes, or much arithmetic: halcast is faster at it even alone.
};

// One for each node.
std::vector<Role> assign_roles(const Graph& graph, const Links& links);

}  // namespace halcast::ort
