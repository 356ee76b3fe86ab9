#include "cli/output_files.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <unordered_map>
#include <unordered_set>

#include "runtime/fail.hpp"

namespace halcast::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxNameBytes = 220;            // File systems allow 255.
constexpr size_t kChunkBytes = size_t{8} << 20;  // An interrupt is noticed between chunks.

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

std::atomic<int> deferred_signal = 0;

// Holds back the signals that end a process, so that it can tidy up first.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (size_t at = 0; at < kSignals.size(); ++at) {
      previous_[at] = std::signal(kSignals[at], [](int signal) { deferred_signal = signal; });
      if (previous_[at] == SIG_IGN) std::signal(kSignals[at], SIG_IGN);
    }
    std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
  }
  DeferredSignals(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (size_t at = 0; at < kSignals.size(); ++at) std::signal(kSignals[at], previous_[at]);
    if (deferred_signal != 0) std::raise(deferred_signal);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  std::array<void (*)(int), kSignals.size()> previous_;
};

std::error_code last_error() { return {errno, std::generic_category()}; }

void check(const std::error_code& error, const fs::path& path) {
  if (error) fail(ErrorKind::Invalid, "cannot write \"", path.native(), "\": ", error.message());
}

// A hidden folder inside the destination, so on its file system, from where a rename is atomic.
class StagingFolder {
 public:
  explicit StagingFolder(const fs::path& parent) : path_(parent / ".halcast-XXXXXX") {
    std::error_code error;
    fs::create_directories(parent, error);
    if (!error && mkdtemp(path_.data()) == nullptr) error = last_error();
    check(error, parent);
  }
  StagingFolder(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const std::string& name) const { return fs::path(path_) / name; }

 private:
  std::string path_;
};

std::error_code write_file(const fs::path& path, const OutputFile& file) {
  std::ofstream out(path, std::ios::binary);
  out << file.header;
  for (size_t at = 0; at < file.body.size() && out && deferred_signal == 0; at += kChunkBytes) {
    out << file.body.substr(at, kChunkBytes);
  }
  out.close();
  if (deferred_signal != 0) return make_error_code(std::errc::interrupted);
  return out ? std::error_code() : last_error();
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
    const fs::path path = folder / file.name;
    if (fs::is_directory(path)) check(make_error_code(std::errc::is_a_directory), path);
    check(write_file(staging / file.name, file), path);
  }
  for (const OutputFile& file : files) {
    std::error_code error;
    fs::rename(staging / file.name, folder / file.name, error);
    check(error, folder / file.name);
  }
}

}  // namespace halcast::cli
