#include "graph/onnx/staging.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{8} << 20;  // An interrupt is noticed between chunks.

std::atomic<int> deferred_signal = 0;

std::error_code last_error() { return {errno, std::generic_category()}; }

void check(const std::error_code& error, const fs::path& path) {
  if (error) fail(ErrorKind::Invalid, "cannot write \"", path.native(), "\": ", error.message());
}

std::error_code write_file(const fs::path& path, std::span<const std::string_view> pieces) {
  std::ofstream out(path, std::ios::binary);
  for (const std::string_view piece : pieces) {
    for (size_t at = 0; at < piece.size() && out && deferred_signal == 0; at += kChunkBytes) {
      out << piece.substr(at, kChunkBytes);
    }
  }
  out.close();
  if (deferred_signal != 0) return make_error_code(std::errc::interrupted);
  return out ? std::error_code() : last_error();
}

}  // namespace

StagingFolder::StagingFolder(const fs::path& destination) : destination_(destination) {
  std::string path = destination / ".halcast-XXXXXX";
  std::error_code error;
  if (!destination.empty()) fs::create_directories(destination, error);
  if (!error && mkdtemp(path.data()) == nullptr) error = last_error();
  check(error, destination.empty() ? "." : destination);
  path_ = path;
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void StagingFolder::write(const std::string& name, std::span<const std::string_view> pieces) const {
  const fs::path target = destination_ / name;
  std::error_code ignored;
  const fs::file_status old = fs::status(target, ignored);
  if (fs::is_directory(old)) check(make_error_code(std::errc::is_a_directory), target);
  if (fs::is_other(old)) {
    fail(ErrorKind::Invalid, "cannot write \"", target.native(), "\": it is not a regular file");
  }
  check(write_file(path_ / name, pieces), target);
  if (fs::exists(old)) fs::permissions(path_ / name, old.permissions() & fs::perms::all, ignored);
}

void StagingFolder::write_scratch(const std::string& name,
                                  std::span<const std::string_view> pieces) const {
  check(write_file(path_ / name, pieces), path_ / name);
}

void StagingFolder::share_permissions(const std::string& from, const std::string& to) const {
  std::error_code ignored;
  fs::permissions(path_ / to, fs::status(path_ / from, ignored).permissions(), ignored);
}

void StagingFolder::sync(const std::string& name) const {
  const int file = open((path_ / name).c_str(), O_RDONLY | O_CLOEXEC);
  const std::error_code error = file < 0 || fsync(file) != 0 ? last_error() : std::error_code();
  if (file >= 0) close(file);
  check(error, destination_ / name);
}

void StagingFolder::publish(const std::string& name) const {
  std::error_code error;
  fs::rename(path_ / name, destination_ / name, error);
  check(error, destination_ / name);
}

DeferredSignals::DeferredSignals() {
  for (size_t at = 0; at < kSignals.size(); ++at) {
    previous_[at] = std::signal(kSignals[at], [](int signal) { deferred_signal = signal; });
    if (previous_[at] == SIG_IGN) std::signal(kSignals[at], SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
}

DeferredSignals::~DeferredSignals() {
  for (size_t at = 0; at < kSignals.size(); ++at) std::signal(kSignals[at], previous_[at]);
  if (deferred_signal != 0) std::raise(deferred_signal);
}

}  // namespace halcast
