// The table of ONNX ops. A row is all that halcast knows of one: the rewrites, the cut into steps,
// the plug-in and the command line ask it, and keep no lists of names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <variant>

#include "graph/ops/call.hpp"
#include "graph/ops/site.hpp"

namespace halcast::ops {

enum Trait : uint32_t {
  // The output has the shape of input 0, and depends on it element for element. Any other input is
  // a scalar (Clip) or gives only its dtype (CastLike).
  kUnary = 1U << 0,
  // Its shape is the broadcast of all the inputs', and it depends on them element for element.
  kBroadcasts = 1U << 1,
  kAlias = 1U << 2,          // The output is input 0 as it lies in memory,
  kReshapes = 1U << 3,       // under another shape.
  kCopies = 1U << 4,         // It only moves elements, in long runs.
  kPicks = 1U << 5,          // Each result is an element of input 0, perhaps converted.
  kIndexes = 1U << 6,        // Input 1 holds indices into input 0.
  kDivides = 1U << 7,        // An integer input 1 must not be 0.
  kGrows = 1U << 8,          // It may make much out of a few numbers.
  kHeavy = 1U << 9,          // It takes several passes, or much arithmetic.
  kBounded = 1U << 10,       // Its results do not grow with its operands.
  kReadsShape = 1U << 11,    // It needs no element of its input.
  kRandom = 1U << 12,        // Two such nodes may give different results.
  kOutputsAlike = 1U << 13,  // Its shape rule is for each output, and not just the first.
};

// The inputs whose values decide the result's shape. Where a run computes one, the graph is cut.
constexpr uint32_t decided_by(auto... inputs) { return ((1U << (24 + inputs)) | ...); }

// What can be told of the first output before a run. An elementwise op needs no shape rule.
struct Inference {
  using Rule = Answer (*)(const Site&);
  using DTypeRule = std::optional<DType> (*)(const Site&);

  // `shape` may rely on the shape of input 0. No `dtype` means that of input 0. `elements` is asked
  // only for an output that is small enough to track.
  constexpr Inference([[maybe_unused]] Rule shape = nullptr,
                      [[maybe_unused]] DTypeRule dtype = nullptr,
                      [[maybe_unused]] Rule elements = nullptr)
#ifndef HALCAST_EMBEDDED  // A standalone library infers nothing, and so links no rule.
      : shape(shape),
        dtype(dtype),
        elements(elements)
#endif
  {
  }

  Rule shape = nullptr;
  DTypeRule dtype = nullptr;
  Rule elements = nullptr;
};

inline constexpr Inference::DTypeRule kSameDType = nullptr;
inline constexpr size_t kMany = std::numeric_limits<size_t>::max();

struct OpaqueCall {
  std::span<const TensorView> operands;  // Row-major, and aligned.
  // Memory for the node's next output.
  std::function<void*(DType, const Dims&)> make_output;
};

// An op that no tile loop expresses. Its elementwise part is lowered like any other op, and gives
// the operands of a function that does the rest.
struct OpaqueOp {
  Arrays (*operands)(const Call&);
  void (*run)(const OpaqueCall&);
  size_t max_outputs = 1;
};

struct Row {
  std::string_view op_type;
  // None for an op that halcast cannot run.
  std::variant<std::monostate, Array (*)(const Call&), Arrays (*)(const Call&), OpaqueOp> lower;
  DTypeSet dtypes = kAll;  // Of input 0.
  size_t max_inputs = 1;
  uint32_t traits = 0;
  Inference inference = {};

  bool runs() const { return lower.index() != 0; }
  bool has(uint32_t any_of) const { return (traits & any_of) != 0; }
  bool is_decided_by(size_t input) const { return input < 8 && has(decided_by(input)); }
};

// The rows of each file of this folder. A standalone library links only the families that it uses.
std::span<const Row> elementwise_rows();
std::span<const Row> activation_rows();
std::span<const Row> reduction_rows();
std::span<const Row> order_rows();
std::span<const Row> softmax_rows();
std::span<const Row> layer_rows();
std::span<const Row> reshape_rows();
std::span<const Row> slice_rows();
std::span<const Row> layout_rows();
std::span<const Row> padding_rows();
std::span<const Row> indexing_rows();
std::span<const Row> selection_rows();
std::span<const Row> source_rows();
std::span<const Row> quantization_rows();
std::span<const Row> foreign_rows();

struct Family {
  std::string_view name;
  std::span<const Row> (*rows)();
};

inline constexpr auto kFamilies = std::to_array<Family>({
    {"elementwise", elementwise_rows},
    {"activation", activation_rows},
    {"reduction", reduction_rows},
    {"order", order_rows},
    {"softmax", softmax_rows},
    {"layer", layer_rows},
    {"reshape", reshape_rows},
    {"slice", slice_rows},
    {"layout", layout_rows},
    {"padding", padding_rows},
    {"indexing", indexing_rows},
    {"selection", selection_rows},
    {"source", source_rows},
    {"quantization", quantization_rows},
    {"foreign", foreign_rows},
});

// Null if there is none, as for If.
const Row* find_row(const Node& node);

inline bool has_trait(const Node& node, uint32_t any_of) {
  const Row* const row = find_row(node);
  return row != nullptr && row->has(any_of);
}

inline bool is_opaque(const Node& node) {
  const Row* const row = find_row(node);
  return row != nullptr && std::holds_alternative<OpaqueOp>(row->lower);
}

// Whether it has kBroadcasts, at an opset that has multidirectional broadcasting.
bool broadcasts(const Node& node, int64_t opset);

// The node's outputs, or the operands of an opaque one. Errors leave naming the node to the caller.
Arrays lower(const Call& call);

}  // namespace halcast::ops
