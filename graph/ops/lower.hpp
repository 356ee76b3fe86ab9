// Lowering: ONNX nodes, at any opset, as operations on Arrays of concrete shape.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/ir/graph.hpp"
#include "halcast/small_vector.hpp"
#include "halcast/tensor.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/terms/array.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {

// Whether halcast has the op, in the mode and for the result dtype that its attributes ask for.
bool is_supported(const Node& node);

// What halcast lacks to run the node itself, if anything.
std::optional<std::string> obstacle(const Node& node);

// Each op, mode and type in the graph and its subgraphs that halcast lacks, once, in order.
std::vector<std::string> list_unsupported(const Graph& graph);

// Throws an Error that names them all, if there are any.
void check_supported(const Graph& graph);

// Whether the one output's shape is the multidirectional broadcast of all the inputs' shapes, and
// each of its elements depends on the matching elements alone. False at opsets that lack this.
bool broadcasts(const Node& node, int64_t opset);

// Whether the one output has the shape of input 0, and depends on that input element for element.
// Any other input is a scalar (Clip) or gives only its dtype (CastLike).
bool is_unary_elementwise(const Node& node);

// In ONNX Runtime's dialect, an attribute of a Cast whose 16-bit result is held, and not rounded.
inline constexpr std::string_view kHoldsResult = "halcast.holds_result";

using Arrays = SmallVector<Array, 4>;

// Gives the elements of a small array that decides a shape or a branch, fed or not. It is not asked
// for integers that are merely picked out of constants and shapes.
using Evaluator = std::function<Tensor(const Array&)>;

// The Evaluator for arrays that are not fed. `memory_limit` is as for bind_plan.
Tensor evaluate_constant(const Array& array, const PlanOptions& options, size_t memory_limit = 0);

// An Array for each of the graph's outputs, from one for each input. Errors name their node.
// The outputs are rounded; 16-bit floats between nodes are held (see array.hpp).
// `values` receives the Array of each ValueId that was lowered.
std::vector<Array> lower_graph(Builder& builder, const Graph& graph, std::span<const Array> inputs,
                               const Evaluator& evaluate, std::vector<Array>* values = nullptr);

// A fault in the terms that lower_graph made, with its node's name in front.
Error name_fault(const Graph& graph, const FaultError& fault);

// Runs a node on constants, a null one for each absent input. `accept` sees the outputs' dtypes and
// shapes before anything is allocated, and if it declines the result is none. So it is if a held
// output would change by rounding, unless `may_round`. Throws Error.
std::optional<std::vector<Tensor>> evaluate_node(
    const Graph& graph, const Node& node, std::span<const Tensor* const> inputs, bool may_round,
    const std::function<bool(std::span<const Array>)>& accept);

}  // namespace halcast
