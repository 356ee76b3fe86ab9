#include "graph/onnx/save.hpp"

#include <climits>
#include <string>
#include <system_error>

#include "graph/onnx/parse.hpp"
#include "graph/onnx/staging.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// The data files of the model at `path`, if there is one, by canonical path.
std::vector<fs::path> data_files_of(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error))) return {};
  ExternalFiles files(path);
  try {
    Payloads payloads;
    parse_with_payloads(map_file(path), files, payloads);
  } catch (const Error&) {
    return {};
  }
  std::vector<fs::path> paths;
  for (const auto& [opened, bytes] : files.opened()) paths.push_back(opened);
  return paths;
}

bool holds(const fs::path& path, const Rope& bytes) {
  std::error_code error;
  if (fs::is_symlink(path, error) || fs::file_size(path, error) != bytes.size()) return false;
  const SharedBytes file = map_file(path);
  std::string_view rest = file.view();
  for (const std::string_view piece : bytes.pieces()) {
    if (!rest.starts_with(piece)) return false;
    rest.remove_prefix(piece.size());
  }
  return true;
}

class Saver {
 public:
  Saver(const OptimizedModel& model, const fs::path& path)
      : model_(model),
        path_(path),
        name_(path.filename()),
        replaces_(is_taken(path)),
        staging_(path.parent_path()) {}

  SavedModel save_whole(const Rope& bytes) const {
    stage(name_, bytes);
    staging_.publish(name_);
    return {bytes.size()};
  }

  // The data goes under the first name that is free, unless a file before that has the same bytes.
  SavedModel save_split() const {
    std::string location = name_ + ".data";
    SplitModel split = split_at(location);
    if (split.data.size() == 0) return save_whole(split.model);
    for (int number = 2; is_taken(beside(location)) && !holds(beside(location), split.data);
         ++number) {
      location = text_of(name_, ".", number, ".data");
    }
    split = split_at(location);
    stage(name_, split.model);
    const bool is_new = !is_taken(beside(location));
    if (is_new) {
      stage(location, split.data);
      staging_.share_permissions(name_, location);
      staging_.publish(location);
    }
    try {
      staging_.publish(name_);
    } catch (const Error&) {
      std::error_code ignored;
      if (is_new) fs::remove(beside(location), ignored);
      throw;
    }
    return {split.model.size() + split.data.size(), beside(location)};
  }

 private:
  fs::path beside(const std::string& name) const { return path_.parent_path() / name; }

  SplitModel split_at(const std::string& location) const {
    SplitModel split = with_external_data(model_.message, model_.payloads, location);
    check_result_size(split.model.size());
    return split;
  }

  // A power cut must not cost a model that was there before.
  void stage(const std::string& name, const Rope& bytes) const {
    staging_.write(name, bytes.pieces());
    if (replaces_) staging_.sync(name);
  }

  const OptimizedModel& model_;
  const fs::path path_;
  const std::string name_;
  const bool replaces_;
  const StagingFolder staging_;
};

}  // namespace

SavedModel save(const OptimizedModel& model, const fs::path& path) {
  if (!path.has_filename()) {
    fail(ErrorKind::Invalid, "cannot write \"", path.native(), "\": it has no file name");
  }
  std::error_code error;
  if (model.files.opened().contains(fs::canonical(path, error)) && !fs::is_symlink(path, error)) {
    fail(ErrorKind::Invalid, "cannot write \"", path.native(), "\": it holds the model's weights");
  }
  std::vector<fs::path> old_files = data_files_of(path);
  const Saver saver(model, path);
  const Rope whole = with_inline_data(model.message, model.payloads);
  const bool splits = !model.files.opened().empty() || whole.size() > INT_MAX;
  SavedModel saved = splits ? saver.save_split() : saver.save_whole(whole);

  // IN still needs its own, unless it was the one replaced.
  const bool in_place = model.files.model() && fs::equivalent(*model.files.model(), path, error);
  std::erase_if(old_files, [&](const fs::path& file) {
    return (saved.data_file && fs::equivalent(file, *saved.data_file, error)) ||
           (!in_place && model.files.opened().contains(file));
  });
  saved.unused_files = std::move(old_files);
  return saved;
}

void optimize_file(const fs::path& input, const fs::path& output, const OptimizeOptions& options) {
  save(optimized_file(input, options), output);
}

}  // namespace halcast
