// The rewrites, each in the file of its name. They see only nodes of ONNX's own domain.
#pragma once

#include <algorithm>
#include <string_view>

#include "graph/ir/graph.hpp"
#include "graph/passes/rewriter.hpp"

namespace halcast::passes {

bool inline_constant_if(Rewriter& rewriter, Node& node);
bool resolve_cast_like(Rewriter& rewriter, Node& node);
bool resolve_sequence_at(Rewriter& rewriter, Node& node);
bool fold_constants(Rewriter& rewriter, Node& node);
bool fold_shapes(Rewriter& rewriter, Node& node);
bool shorten_shape_chain(Rewriter& rewriter, Node& node);
bool absorb_expand(Rewriter& rewriter, Node& node);
bool sink_expand(Rewriter& rewriter, Node& node);
bool drop_ordered_gather(Rewriter& rewriter, Node& node);
bool unwrap_transpose(Rewriter& rewriter, Node& node);
bool drop_neutral_operand(Rewriter& rewriter, Node& node);
bool merge_casts(Rewriter& rewriter, Node& node);
bool merge_transposes(Rewriter& rewriter, Node& node);
bool merge_slices(Rewriter& rewriter, Node& node);
bool fix_reshape_target(Rewriter& rewriter, Node& node);
bool merge_reshapes(Rewriter& rewriter, Node& node);
bool remove_no_ops(Rewriter& rewriter, Node& node);
bool merge_duplicates(Rewriter& rewriter, Node& node);

// Whether the node is an `op` with these many inputs, none absent, and one output.
inline bool matches(const Node& node, std::string_view op, size_t inputs) {
  return node.is(op) && node.inputs.size() == inputs && node.outputs.size() == 1 &&
         node.outputs[0] != kAbsent && std::ranges::count(node.inputs, kAbsent) == 0;
}

}  // namespace halcast::passes
