#include "cli/npz.hpp"

#include <minizip/unzip.h>

#include <algorithm>
#include <memory>

#include "cli/npy.hpp"
#include "graph/onnx/files.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast::cli {
namespace {

void require_intact(bool intact) {
  if (!intact) fail(ErrorKind::Invalid, "the archive is damaged, cut short or encrypted");
}

HeldView read_current(unzFile archive, size_t size) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;  // The library counts in an int.
  const SharedBytes bytes{allocate(size), size};
  require_intact(unzOpenCurrentFile(archive) == UNZ_OK);
  for (size_t at = 0; at < size; at += kMostAtOnce) {
    const auto count = static_cast<int>(std::min(size - at, kMostAtOnce));
    require_intact(unzReadCurrentFile(archive, static_cast<char*>(bytes.data.get()) + at, count) ==
                   count);
  }
  require_intact(unzCloseCurrentFile(archive) == UNZ_OK);  // This compares the checksums.
  HeldView array = parse_npy(bytes.view());
  if (!array.owner) array.owner = bytes.data;
  return array;
}

}  // namespace

void for_each_in_npz(
    const std::filesystem::path& path,
    const std::function<void(const std::string&, const std::function<HeldView()>&)>& visit) {
  map_file(path);  // It says why a file cannot be read, which the library does not.
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(path.c_str()), unzClose);
  if (!archive) {
    fail(ErrorKind::Invalid, "it is cut short, or is not a .npz file; write one with numpy.savez");
  }
  for (int status = unzGoToFirstFile(archive.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(archive.get())) {
    unz_file_info64 info;
    std::string name(UINT16_MAX, '\0');
    require_intact(status == UNZ_OK &&
                   unzGetCurrentFileInfo64(archive.get(), &info, name.data(), name.size(), nullptr,
                                           0, nullptr, 0) == UNZ_OK);
    name.resize(info.size_filename);
    if (name.ends_with(".npy")) name.resize(name.size() - 4);
    visit(name, [&] { return read_current(archive.get(), info.uncompressed_size); });
  }
}

}  // namespace halcast::cli
