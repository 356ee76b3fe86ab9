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
  SharedBytes slice(size_t offset, size_t length) const {
    return {{data, static_cast<char*>(data.get()) + offset}, length};
  }
};

SharedBytes share(std::string&& bytes);
// Does not keep `bytes` alive.
SharedBytes borrow(std::string_view bytes);

// Maps a regular file, and reads anything else, such as a pipe.
SharedBytes map_file(const std::filesystem::path& path);

// A copy of part of a mapped file, which outlives any change to the file. The mapping's pages are
// given back as it goes, so that the bytes are resident once.
SharedBytes copy_out(const SharedBytes& mapped);

// The files that a model's tensors refer to, each mapped once.
class ExternalFiles {
 public:
  // Refuses every file, for a model that came from memory.
  ExternalFiles() = default;
  explicit ExternalFiles(const std::filesystem::path& model) : model_(model) {}

  // Refuses anything but a regular file inside the model's folder, once links are resolved. If the
  // model is itself a link, a link into the folder of its target is accepted too.
  const SharedBytes& open(const std::string& location);

  const std::optional<std::filesystem::path>& model() const { return model_; }
  // By canonical path.
  const std::map<std::filesystem::path, SharedBytes>& opened() const { return files_; }

 private:
  std::optional<std::filesystem::path> model_;
  std::map<std::filesystem::path, SharedBytes> files_;
};

}  // namespace halcast
