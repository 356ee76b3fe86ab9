// The optimiser, for halcast's own front ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "graph/onnx/files.hpp"
#include "graph/onnx/payloads.hpp"
#include "halcast/optimize.hpp"

namespace halcast {

// Of nodes by op type, with those in subgraphs and in the definitions of functions.
using OpCounts = std::map<std::string, int64_t>;

// Its weights are still where the source has them.
struct OptimizedModel {
  SharedBytes message;  // A ModelProto that refers to `payloads`.
  Payloads payloads;
  ExternalFiles files;  // Those of the source.

  size_t source_bytes = 0;  // With external data.
  OpCounts before;
  OpCounts after;
  std::string warning;  // Says why, if the graph had to stay as it is.

  // Binary ONNX that holds all of its data. Throws Error if that is more than protobuf allows.
  Rope bytes() const;
};

// `model` must outlive the result.
OptimizedModel optimized_bytes(std::string_view model, const OptimizeOptions& options);
OptimizedModel optimized_file(const std::filesystem::path& path, const OptimizeOptions& options);

}  // namespace halcast
