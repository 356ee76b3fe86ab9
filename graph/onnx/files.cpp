#include "graph/onnx/files.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_read(const fs::path& path, int code) {
  fail(ErrorKind::Invalid, "cannot read \"", path.string(),
       "\": ", std::generic_category().message(code));
}

SharedBytes read_stream(std::FILE* file, const fs::path& path) {
  std::string bytes;
  std::array<char, 16384> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file)) {
    if (bytes.size() + count > INT_MAX) fail_to_read(path, EFBIG);
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(file) != 0) fail_to_read(path, errno);
  return share(std::move(bytes));
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

SharedBytes share(std::string&& bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {{owner, owner->data()}, owner->size()};
}

SharedBytes borrow(std::string_view bytes) {
  return {{std::shared_ptr<void>(), const_cast<char*>(bytes.data())}, bytes.size()};
}

SharedBytes map_file(const fs::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) fail_to_read(path, errno);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_stream(file.get(), path);

  const auto size = static_cast<size_t>(status.st_size);
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (data == MAP_FAILED) fail_to_read(path, errno);
  return {{data, [size](void* mapping) { munmap(mapping, size); }}, size};
}

SharedBytes copy_out(const SharedBytes& mapped) {
  constexpr size_t kChunkBytes = size_t{4} << 20;
  Buffer copy = allocate(mapped.size);
  for (size_t at = 0; at < mapped.size; at += kChunkBytes) {
    char* const from = static_cast<char*>(mapped.data.get()) + at;
    const size_t count = std::min(kChunkBytes, mapped.size - at);
    std::memcpy(copy.get() + at, from, count);
    const size_t head = reinterpret_cast<uintptr_t>(from) % getpagesize();
    madvise(from - head, head + count, MADV_DONTNEED);
  }
  return {std::move(copy), mapped.size};
}

const SharedBytes& ExternalFiles::open(const std::string& location) {
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorKind::Invalid, "its data is in the file \"", location.c_str(), "\", ", reason);
  };
  constexpr std::string_view kOutside = "which is outside the model's folder; move it there";
  if (!model_) refuse("so the model must be loaded by its path, not from memory");

  // Checked by spelling first, so that an error reveals nothing about files elsewhere.
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.empty() || location.find('\0') != std::string::npos) refuse("which is no file name");
  if (relative.has_root_path() || *relative.begin() == "..") refuse(kOutside);

  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(*model_, error).parent_path(), error);
  if (error) fail_to_read(*model_, error.value());
  const fs::path path = fs::canonical(folder / relative, error);
  if (error) fail_to_read(folder / relative, error.value());
  // In a Hugging Face cache, the model and its data are both links into one folder of blobs.
  const fs::path target = fs::canonical(*model_, error);
  if (!is_inside(path, folder) && (error || !is_inside(path, target.parent_path()))) {
    refuse(kOutside);
  }
  if (!fs::is_regular_file(path, error)) refuse("which is not a regular file");

  const auto known = files_.find(path);
  return known != files_.end() ? known->second : files_.emplace(path, map_file(path)).first->second;
}

}  // namespace halcast
