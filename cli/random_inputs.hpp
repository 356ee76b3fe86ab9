// Makes up inputs for a model.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <unordered_map>

#include "graph/ir/graph.hpp"
#include "halcast/session.hpp"

namespace halcast::cli {

// Of symbolic dimensions, by name.
using Extents = std::map<std::string, int64_t>;

inline constexpr int64_t kDefaultExtent = 4;

// Floats lie in (0, 1] and integers in [0, 100), or in the range that their use as an index or a
// divisor allows.
class RandomInputs {
 public:
  RandomInputs(const Graph& graph, Extents extents, uint64_t seed);

  Tensor make(const TensorInfo& input);

  // From `low` up to, but without, `end`.
  struct Range {
    int64_t low = 0;
    int64_t end = std::numeric_limits<int64_t>::max();
  };

 private:
  Extents extents_;
  std::unordered_map<std::string, Range> ranges_;
  std::mt19937_64 random_;
};

}  // namespace halcast::cli
