#include <fmt/core.h>

#include <optional>

#include "cli/commands.hpp"
#include "graph/onnx/load.hpp"
#include "standalone/library.hpp"

namespace halcast::cli {

void compile_command(const CompileOptions& options) {
  const Graph graph = load_model(options.job.model);
  standalone::LibraryOptions library_options{
      options.name.empty() ? options.job.model.stem().native() : options.name, options.target};
  RandomInputs random(graph, {}, 0);
  library_options.samples.make_up = [&](const TensorInfo& input) { return random.make(input); };
  std::optional<Job> typical;
  if (!options.job.feeds.empty() || !options.job.extents.empty()) {
    JobOptions job = options.job;
    job.random = true;
    library_options.samples.typical = typical.emplace(prepare_job(graph, job)).feeds;
  }

  const standalone::Library library = write_library(graph, library_options, options.folder);
  for (const auto& file : library.files) fmt::print("{}\n", file.native());
  fmt::print("{} kernels for chains of ops, and {} for single ops and copies\n",
             library.compiled_kernels, library.basic_kernels);
}

}  // namespace halcast::cli
