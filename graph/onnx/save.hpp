#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "graph/onnx/optimize.hpp"

namespace halcast {

struct SavedModel {
  size_t bytes = 0;  // Of both files.
  std::optional<std::filesystem::path> data_file;
  std::vector<std::filesystem::path> unused_files;  // The replaced model's data, which stays.
};

// The weights go into a file beside `path` if the source had external data, or if one file cannot
// hold them. At every moment `path` is the old model with its data, or the new one with its own.
// No data file that exists is changed, since a copy of the old model may read it.
SavedModel save(const OptimizedModel& model, const std::filesystem::path& path);

}  // namespace halcast
