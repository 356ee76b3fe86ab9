// A node applied to lazy arrays: what an op's lowering is given.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "graph/ops/arguments.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {

using Arrays = SmallVector<Array, 4>;

// Computes an array that depends on no input's elements.
using Evaluator = std::function<Tensor(const Array&)>;

namespace ops {

// In ONNX Runtime's dialect, an attribute of a Cast whose 16-bit result is held, and not rounded.
inline constexpr std::string_view kHoldsResult = "halcast.holds_result";

class Call final : public Arguments {
 public:
  using Shape = Sizes;

  // Array{} is an absent input.
  Call(const Graph& graph, const Node& node, Builder& builder, std::span<const Array> inputs,
       const Evaluator& evaluate)
      : Arguments(node, graph.opset, graph.dialect),
        builder(builder),
        inputs(inputs),
        evaluate_(evaluate) {}

  const Array& input(size_t at, DTypeSet dtypes = kAll) const;
  // An input that must have the dtype of input 0.
  const Array& peer(size_t at) const { return input(at, set_of(input(0).dtype)); }
  // An input of one element, as rank 0.
  Array scalar(size_t at, DTypeSet dtypes = kAll) const;
  // `x`. In ONNX Runtime's dialect a run fails if it has a NaN.
  Array refusing_nan(const Array& x) const;

  // For the shape rules that Site shares.
  const Sizes& shape() const { return input(0).shape; }
  static Size product(SizeList extents) { return element_count(extents); }

  // The values of inputs that the op's row lists as deciding its shape.
  Size read_size(size_t at, DTypeSet dtypes) const;
  Sizes read_sizes(size_t at, size_t limit = kMaxListLength) const;
  // The plan is then only for that value.
  double read_real(size_t at, DTypeSet dtypes = kFloats) const;
  // None if it is left out.
  std::optional<Sizes> sizes(const List& list, size_t limit = kMaxListLength) const;
  Sizes required_sizes(const List& list) const;

  Builder& builder;
  const std::span<const Array> inputs;

 private:
  Dims constants_of_input(size_t at) const override;
  Sizes sizes_in(const Array& array) const;

  const Evaluator& evaluate_;
};

}  // namespace ops
}  // namespace halcast
