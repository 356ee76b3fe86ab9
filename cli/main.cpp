// The command line's grammar. CLI11 is slow to compile, so no other file includes it.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "halcast/compiler.hpp"
#include "standalone/library.hpp"

namespace halcast::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kMaxThreads = 4096;
constexpr size_t kMaxBytes = INT64_MAX;  // A negative size wraps to more.

std::string check_feed(const std::string& feed) {
  if (feed.find('=') != std::string::npos || has_extension(feed, ".npz")) return "";
  return fmt::format("\"{}\" is not NAME=FILE, or a .npz file", feed);
}

Extents parse_extents(const std::vector<std::string>& settings) {
  Extents extents;
  for (const std::string& setting : settings) {
    const size_t equals = setting.rfind('=');
    const char* const end = setting.data() + setting.size();
    int64_t extent = -1;
    if (equals == std::string::npos ||
        std::from_chars(setting.data() + equals + 1, end, extent).ptr != end || extent < 0) {
      throw CLI::ValidationError(
          "--dim", fmt::format("\"{}\" is not NAME=N, with N a whole number from 0", setting));
    }
    extents[setting.substr(0, equals)] = extent;
  }
  return extents;
}

// NAME=1,3,48,192, where a ? leaves a dimension as it is.
void parse_shape(const std::string& setting, OptimizeOptions& options) {
  const std::string mistake = fmt::format("\"{}\" is not NAME=N,N,...", setting);
  const size_t equals = setting.rfind('=');
  if (equals == std::string::npos) throw CLI::ValidationError("--shape", mistake);
  std::vector<int64_t>& shape = options.shapes[setting.substr(0, equals)] = {};
  std::istringstream list(setting.substr(equals + 1));
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    const char* const end = word.data() + word.size();
    const auto [last, error] = std::from_chars(word.data(), end, shape.emplace_back(-1));
    if (word != "?" && (error != std::errc() || last != end))
      throw CLI::ValidationError("--shape", mistake);
  }
}

CLI::Option* add_model(CLI::App& app, std::filesystem::path& model) {
  return app.add_option("MODEL", model, "An ONNX model, binary or text")->type_name("");
}

void add_dims(CLI::App& app, Extents& extents, const std::string& help) {
  app.add_option_function<std::vector<std::string>>(
         "--dim", [&extents](const auto& settings) { extents = parse_extents(settings); }, help)
      ->type_name("NAME=N")
      ->allow_extra_args(false);
}

void add_size(CLI::App& app, const char* name, size_t& bytes, const std::string& help) {
  app.add_option(name, bytes, help)
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(size_t{0}, kMaxBytes).description(""));
}

void add_feeds(CLI::App& app, JobOptions& job, const std::string& help) {
  app.add_option("-i,--input", job.feeds, help)
      ->type_name("NAME=FILE")
      ->allow_extra_args(false)
      ->check(check_feed);
  app.add_flag("--cast", job.cast, "Convert inputs to the model's dtypes, even with loss");
}

void add_input_options(CLI::App& app, JobOptions& job) {
  add_model(app, job.model)->required();
  add_feeds(app, job, "Feed an input from a .npy or .pb file, or several from a .npz");
  add_dims(app, job.extents,
           fmt::format("Set a symbolic dimension for --random (default {})", kDefaultExtent));
  app.add_flag_callback(
      "--compile", [&job] { job.session.compiler = &default_compiler(); },
      "Generate kernels for the model's chains of ops");
}

void add_job_options(CLI::App& app, JobOptions& job) {
  add_input_options(app, job);
  app.add_flag("--random", job.random, "Make up the inputs that are not fed");
  app.add_option("--seed", job.seed, "The seed of --random")->type_name("N");
  app.add_option("--threads", job.session.threads, "How many to use (default 0: every core)")
      ->type_name("N")
      ->check(CLI::Range(0, kMaxThreads).description(""));
  add_size(app, "--memory-limit", job.session.memory_limit,
           "Refuse a run that needs more, such as 512MiB");
}

void add_run_options(CLI::App& app, RunOptions& options) {
  add_job_options(app, options.job);
  app.add_option("-o,--output", options.output_folder, "Write each output to DIR/NAME.npy")
      ->type_name("DIR");
}

void add_bench_options(CLI::App& app, BenchOptions& options) {
  add_job_options(app, options.job);
  app.add_option("--seconds", options.seconds, "How long to measure (default 1)")
      ->type_name("S")
      ->check(CLI::Range(0.0, 3600.0).description(""));
  app.add_flag("--regions", options.regions, "Also time each fused region");
}

void add_explain_options(CLI::App& app, ExplainOptions& options) {
  add_input_options(app, options.job);
  CLI::Option* kernels =
      app.add_flag("--kernels", options.kernels, "List each region's tiles and kernel calls");
  app.add_flag("--dot", options.dot, "Print a drawing for Graphviz instead")->excludes(kernels);
}

void add_optimize_options(CLI::App& app, OptimizeJob& job) {
  OptimizeOptions& options = job.options;
  app.add_option("IN", job.input, "An ONNX model, binary or text")->type_name("")->required();
  app.add_option("OUT", job.output, "Where to write; it may be IN")->type_name("")->required();
  add_dims(app, options.dims, "Fix a symbolic dimension");
  app.add_option_function<std::vector<std::string>>(
         "--shape",
         [&options](const auto& settings) {
           for (const std::string& setting : settings) parse_shape(setting, options);
         },
         "Fix the shape of an input")
      ->type_name("NAME=N,N,...")
      ->allow_extra_args(false);
  app.add_option("--skip", options.skip, "Leave out a pass")
      ->type_name("PASS")
      ->allow_extra_args(false);
  app.add_option("--keep", options.keep, "Keep a value, under its name")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_flag("--keep-functions", options.keep_functions, "Do not inline the model's functions");
  add_size(app, "--fold-limit", options.fold_limit,
           fmt::format("Fold constants up to this size even if the model grows (default {})",
                       options.fold_limit));
}

void add_compile_options(CLI::App& app, CompileOptions& options) {
  add_model(app, options.job.model)->required();
  app.add_option("-o,--output", options.folder, "Where to write")->type_name("DIR")->required();
  app.add_option("--target", options.target, "The CPUs to run on (default: this kind of machine)")
      ->type_name("T")
      ->check(CLI::IsMember(standalone::target_names()));
  app.add_option("--name", options.name, "The prefix of the C names (default: the file's name)")
      ->type_name("NAME");
  add_dims(app, options.job.extents, "A typical extent of a symbolic dimension");
  add_feeds(app, options.job, "A typical input, from a .npy, .pb or .npz file");
}

void add_info_options(CLI::App& app, InfoOptions& options) { add_model(app, options.model); }

template <typename Options>
void add_command(CLI::App& app, const char* name, const char* summary,
                 void (*add_options)(CLI::App&, Options&), void (*command)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App& subcommand = *app.add_subcommand(name, summary);
  add_options(subcommand, *options);
  subcommand.callback([=] { command(*options); });
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs the elementwise, gather and reduction ops of ONNX, fused.", "halcast");
  app.set_version_flag("--version", "halcast " HALCAST_VERSION);
  app.require_subcommand(0, 1);
  add_command(app, "run", "Run a model, and print or save its outputs", add_run_options,
              run_command);
  add_command(app, "bench", "Time a model beside a copy of as many bytes", add_bench_options,
              bench_command);
  add_command(app, "explain", "Show a model's rewrites, fused regions and bytes moved",
              add_explain_options, explain_command);
  add_command(app, "optimize", "Simplify a model, for any runtime", add_optimize_options,
              optimize_command);
  add_command(app, "compile", "Write a model as a static library with a C header",
              add_compile_options, compile_command);
  add_command(app, "info", "Describe this build and machine, or a model", add_info_options,
              info_command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (!app.get_subcommands().empty()) return 0;
  fmt::print(stderr, "{}", app.help());
  return kWrongUsage;
}

int report_failure(const char* message) {
  std::fprintf(stderr, "halcast: %s\n", message);
  return kFailure;
}

}  // namespace
}  // namespace halcast::cli

int main(int argc, char** argv) {
  using halcast::cli::report_failure;
  try {
    const int status = halcast::cli::dispatch(argc, argv);
    return std::fflush(stdout) == 0 ? status : report_failure("cannot write to standard output");
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory");
  } catch (const std::exception& error) {
    return report_failure(error.what());
  }
}
