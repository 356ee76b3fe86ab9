// Files as read-only memory.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace halcast {

struct SharedBytes {
  std::shared_ptr<void> data;
  size_t size = 0;

  std::string_view view() const { return {static_cast<const char*>(data.get()), size}; }
};

SharedBytes share(std::string&& bytes);

// Maps a regular file, and reads anything else, such as a pipe.
SharedBytes map_file(const std::filesystem::path& path);

// The files that a model's tensors refer to, each mapped once.
class ExternalFiles {
 public:
  // Refuses every file, for a model that came from memory.
  ExternalFiles() = default;
  explicit ExternalFiles(const std::filesystem::path& model) : model_(model) {}

  // Refuses anything but a regular file inside the model's folder, once links are resolved.
  const SharedBytes& open(const std::string& location);

 private:
  std::optional<std::filesystem::path> model_;
  std::map<std::filesystem::path, SharedBytes> files_;
};

}  // namespace halcast
