// Writes files whole or not at all, under safe names.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace halcast::cli {

// Distinct names for visible files in one folder, with room left for an extension. Each of `names`
// that is fit for that already stays as it is.
std::vector<std::string> safe_file_names(std::span<const std::string> names);

struct OutputFile {
  std::string name;
  std::string header;
  std::string_view body;
};

// Makes the folder if need be. No file appears or is replaced until all are complete, and neither
// an error nor SIGINT, SIGTERM or SIGHUP leaves anything behind.
void write_files(const std::filesystem::path& folder, std::span<const OutputFile> files);

}  // namespace halcast::cli
