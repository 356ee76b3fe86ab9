// A graph's inputs and outputs as a caller sees them, and the checks on what a caller feeds.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/ir/graph.hpp"
#include "halcast/session.hpp"

namespace halcast {

// Whether every value of one dtype is a value of the other.
bool converts_losslessly(DType from, DType to);

class Ports {
 public:
  // Refuses an input that is no tensor of a known dtype, or whose name is used twice.
  explicit Ports(const Graph& graph);
  Ports(const Ports&) = delete;  // The indices refer to the names.
  Ports& operator=(const Ports&) = delete;

  // The first required() of them have no default.
  std::span<const TensorInfo> inputs() const { return inputs_; }
  size_t required() const { return required_; }
  std::span<const TensorInfo> outputs() const { return outputs_; }

  // The place in Graph::inputs of the input at `position`.
  size_t graph_input(size_t position) const { return graph_inputs_[position]; }

  // These throw an Error that lists the names that there are.
  size_t input_position(std::string_view name) const;
  size_t output_position(std::string_view name) const;

  // Throws unless every required input is fed, and each feed has a fitting dtype, rank and extents.
  void check(std::span<const TensorView* const> feeds) const;

 private:
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::vector<size_t> graph_inputs_;
  size_t required_ = 0;
  std::unordered_map<std::string_view, size_t> input_positions_;
  std::unordered_map<std::string_view, size_t> output_positions_;
};

}  // namespace halcast
