#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "graph/onnx/optimize.hpp"

namespace halcast {

struct SavedModel {
  size_t bytes = 0;  // Of both files.
  std::optional<std::filesystem::path> data_file;
};

// The weights go into a file beside `path` if the source had external data, or if one file cannot
// hold them. At every moment `path` is the old model with its data, or the new one with its own.
SavedModel save(const OptimizedModel& model, const std::filesystem::path& path);

}  // namespace halcast
