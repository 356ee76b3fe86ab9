// Simplifies an ONNX model for any runtime. These are in halcast::onnx, and throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace halcast {

struct OptimizeOptions {
  std::map<std::string, int64_t> dims;  // Extents for symbolic dimensions of the inputs.
  std::vector<std::string> skip;        // Passes to leave out.
  std::vector<std::string> keep;        // Values of the main graph that stay, under their names.
  bool keep_functions = false;          // Leave calls of the model's functions as they are.
  // Folding makes no constant of more bytes than both this and the constants that it replaces.
  size_t fold_limit = 1024;
  // Whole shapes for inputs, by name. An extent of -1 leaves its dimension as it is.
  std::map<std::string, std::vector<int64_t>> shapes;
};

// Takes binary or ONNX text, and returns binary.
std::string optimize(std::string_view model, const OptimizeOptions& options = {});

// Also reads and writes external data. It replaces `output` atomically, which may be `input`.
void optimize_file(const std::filesystem::path& input, const std::filesystem::path& output,
                   const OptimizeOptions& options = {});

}  // namespace halcast
