// Terms: the few primitives that every graph and library call comes down to.
//
// A term is a flat sequence of elements. Shapes live in Array handles, so Reshape is no term at
// all, and every other view or broadcast is one affine map from a term's positions to another's.
#pragma once

#include <cstdint>

#include "halcast/tensor.hpp"
#include "runtime/machine.hpp"
#include "runtime/ops.hpp"
#include "runtime/terms/array.hpp"

namespace halcast {

// Position i, with digits d in the row-major numbering of `extents`, maps to offset + d . strides.
struct Layout {
  Sizes extents;
  Sizes strides;
  Size offset = 0;
};

// The same map with no axis of extent 1 and no two neighbours that one axis could replace:
// extents [2,1,3,4] with strides [12,7,4,1] become [24] with [1].
Layout simplified(SizeList extents, SizeList strides, Size offset);

enum class TermKind : uint8_t {
  Input,     // Memory that each run supplies: input `slot`.
  Constant,  // Memory that the plan holds: constant `slot`.
  Literal,   // One element, whose bits are `bits`.
  Iota,      // Element i is i, as an int64.
  View,      // Element i is args[0][layout(i)].
  Map,       // Element i is op(args[0][i], ...).
  Gather,    // Element i is args[0][layout(i) + args[1][i]].
  Reduce,    // args[0] as [outer, length, inner], reduced with `op` along its middle axis.
  Concat,    // Each of args as [outer, its own width], side by side.
};

struct Term {
  TermKind kind;
  DType dtype = DType::Float32;
  Size size = 0;
  SmallVector<TermId, kMaxArity> args = {};
  Op op = Op::Add;
  DType op_dtype = DType::Float32;  // The T of the op's signature.
  Layout layout = {};
  int32_t slot = 0;
  Size bits = 0;  // Only those of an integer may vary from call to call.
  Size outer = 1;
  Size length = 1;
  Size inner = 1;

  // Filled in by the Builder.
  Size row = 1;        // The last extent of the shape that it was made under.
  int64_t source = 0;  // The most elements that it takes from any one input or constant.
  int32_t label = -1;
  int32_t work = 0;      // The cheap ops that one element is worth, computed from memory.
  bool fed = false;      // It depends on an Input's elements.
  bool varies = false;   // Its elements may depend on a call's numbers.
  bool plain = true;     // It is made of views and cheap elementwise ops alone.
  bool reduced = false;  // It is, or is computed element for element from, a Reduce.
};

// The cheap ops that one element is worth, from those of its args.
inline int32_t own_work(const Term& term) {
  switch (term.kind) {
    case TermKind::Map: return cost::of_op(term.op, term.op_dtype);
    case TermKind::Gather: return cost::kGatherOfRows;
    case TermKind::Reduce: return static_cast<int32_t>(term.length.now());
    default: return 0;
  }
}

// Whether computing an element of a Map costs no more than fetching a stored one from memory.
inline bool is_cheap_map(const Term& term) {
  return term.kind == TermKind::Map && term.plain && term.work <= cost::kMemory;
}

}  // namespace halcast
