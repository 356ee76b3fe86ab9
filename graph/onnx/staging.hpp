// Writes files whole or not at all.
#pragma once

#include <array>
#include <csignal>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace halcast {

// A hidden folder inside the destination, so on its file system, from where a rename is atomic.
class StagingFolder {
 public:
  // Makes the destination if need be.
  explicit StagingFolder(const std::filesystem::path& destination);
  StagingFolder(const StagingFolder&) = delete;
  ~StagingFolder();

  // A file that is to replace another takes its permissions. Only a regular file is replaced.
  void write(const std::string& name, std::span<const std::string_view> pieces) const;
  // Writes a file that is never to be published.
  void write_scratch(const std::string& name, std::span<const std::string_view> pieces) const;
  // Gives one staged file the permissions of another.
  void share_permissions(const std::string& from, const std::string& to) const;
  // Waits until a staged file is on the disk.
  void sync(const std::string& name) const;
  // Moves a staged file to the destination.
  void publish(const std::string& name) const;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path destination_;
  std::filesystem::path path_;
};

// For a program, not a library. Holds back the signals that end a process and makes a write to a
// StagingFolder fail instead, so that it tidies up first.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  std::array<void (*)(int), kSignals.size()> previous_;
};

}  // namespace halcast
