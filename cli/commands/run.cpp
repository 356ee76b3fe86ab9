#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/npy.hpp"
#include "cli/output_files.hpp"
#include "cli/print_tensor.hpp"
#include "cli/report_text.hpp"
#include "graph/ir/constants.hpp"
#include "runtime/fail.hpp"

namespace halcast::cli {
namespace {

void save(const std::filesystem::path& folder, std::span<const std::string> names,
          std::span<const Tensor> outputs) {
  const std::vector<std::string> stems = safe_file_names(names);
  std::vector<OutputFile> files;
  for (size_t at = 0; at < outputs.size(); ++at) {
    files.push_back({stems[at] + ".npy", npy_header(outputs[at]), bytes_of(outputs[at])});
  }
  write_files(folder, files);
  for (size_t at = 0; at < outputs.size(); ++at) {
    fmt::print("{}: {} -> {}\n", printable(names[at]),
               text_of(outputs[at].dtype(), outputs[at].shape()),
               (folder / files[at].name).native());
  }
}

}  // namespace

void run_command(const RunOptions& options) {
  const Job job = prepare_job(options.job);
  const std::vector<Tensor> outputs = job.run();
  std::vector<std::string> names;
  for (const TensorInfo& output : job.session.outputs()) names.push_back(output.name);
  if (!options.output_folder.empty()) return save(options.output_folder, names, outputs);
  for (size_t at = 0; at < outputs.size(); ++at) print_tensor(printable(names[at]), outputs[at]);
}

}  // namespace halcast::cli
