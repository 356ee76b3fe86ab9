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

// Whether `data` belongs to the model at `path`, and so may go when that does.
bool goes_with(const fs::path& data, const fs::path& path, const ExternalFiles& source) {
  std::error_code error;
  const fs::path real_data = fs::canonical(data, error);
  if (error || fs::is_symlink(path, error) || !fs::is_regular_file(path, error)) return false;
  if (source.opened().contains(real_data)) {
    return fs::canonical(*source.model(), error) == fs::canonical(path, error);
  }
  ExternalFiles files(path);
  try {
    Payloads payloads;
    parse_with_payloads(map_file(path), files, payloads);
  } catch (const Error&) {
    return false;
  }
  return files.opened().contains(real_data);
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

  // Two files cannot be replaced in one step, so the data first takes a name that is free.
  SavedModel save_split() const {
    const std::string usual = name_ + ".data";
    std::string free = usual;
    for (int number = 2; is_taken(beside(free)); ++number) {
      free = text_of(name_, ".", number, ".data");
    }
    const SplitModel split = split_at(free);
    if (split.data.size() == 0) return save_whole(split.model);
    const bool takes_over = free != usual && goes_with(beside(usual), path_, model_.files);
    stage(name_, split.model);
    stage(free, split.data);
    staging_.publish(free);
    std::error_code ignored;
    try {
      staging_.publish(name_);
    } catch (const Error&) {
      fs::remove(beside(free), ignored);
      throw;
    }
    if (!takes_over || !staging_.link(free, usual)) {
      return {split.model.size() + split.data.size(), beside(free)};
    }

    // Nothing refers to the usual name now, so the data can move there under the model's feet.
    const Rope renamed = split_at(usual).model;
    stage(name_, renamed);
    fs::permissions(beside(free), fs::status(beside(usual), ignored).permissions(), ignored);
    staging_.publish(usual);
    staging_.publish(name_);
    fs::remove(beside(free), ignored);
    return {renamed.size() + split.data.size(), beside(usual)};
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
  const Saver saver(model, path);
  if (!model.files.opened().empty()) return saver.save_split();
  const Rope whole = with_inline_data(model.message, model.payloads);
  return whole.size() > INT_MAX ? saver.save_split() : saver.save_whole(whole);
}

void optimize_file(const fs::path& input, const fs::path& output, const OptimizeOptions& options) {
  save(optimized_file(input, options), output);
}

}  // namespace halcast
