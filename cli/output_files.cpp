#include "cli/output_files.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "graph/onnx/staging.hpp"
#include "runtime/fail.hpp"

namespace halcast::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxNameBytes = 220;  // File systems allow 255.

bool is_unsafe(unsigned char c) {
  return c < ' ' || c == 0x7F || std::string_view("/\\:*?\"<>|").find(c) != std::string_view::npos;
}

std::string safe_name(std::string name) {
  const auto continues_character = [](char c) { return (c & 0xC0) == 0x80; };
  size_t length = std::min(name.size(), kMaxNameBytes);
  while (length > 0 && continues_character(name[length])) --length;
  name.resize(length);
  std::ranges::replace_if(name, is_unsafe, '_');
  return name.empty() || name[0] == '.' || name[0] == '-' ? '_' + name : name;
}

}  // namespace

std::vector<std::string> safe_file_names(std::span<const std::string> names) {
  const std::unordered_set<std::string_view> originals(names.begin(), names.end());
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, int> repeats;
  std::vector<std::string> files;
  for (const std::string& name : names) {
    const std::string stem = safe_name(name);
    std::string file = stem;
    while ((file != name && originals.contains(file)) || !taken.insert(file).second) {
      file = text_of(stem, "_", ++repeats[stem] + 1);
    }
    files.push_back(file);
  }
  return files;
}

void write_files(const fs::path& folder, std::span<const OutputFile> files) {
  const DeferredSignals signals;
  const StagingFolder staging(folder);
  for (const OutputFile& file : files) {
    staging.write(file.name, std::array<std::string_view, 2>{file.header, file.body});
  }
  for (const OutputFile& file : files) staging.publish(file.name);
}

}  // namespace halcast::cli
