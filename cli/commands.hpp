// The commands, each in a file of commands/. They print their results and throw on failure.
#pragma once

#include <filesystem>
#include <string>

#include "cli/job.hpp"
#include "halcast/optimize.hpp"

namespace halcast::cli {

struct RunOptions {
  JobOptions job;
  std::filesystem::path output_folder;  // Empty to print the results.
};

struct BenchOptions {
  JobOptions job;
  double seconds = 1;
  bool regions = false;
};

struct ExplainOptions {
  JobOptions job;  // Inputs that it does not feed are made up.
  bool kernels = false;
  bool dot = false;
};

struct OptimizeJob {
  std::filesystem::path input;
  std::filesystem::path output;
  OptimizeOptions options;
};

struct CompileOptions {
  JobOptions job;  // Any inputs and extents are typical ones.
  std::filesystem::path folder;
  std::string name;  // Empty for that of the model's file.
  std::string target;
};

struct InfoOptions {
  std::filesystem::path model;  // Empty to describe the build and the machine.
};

void run_command(const RunOptions& options);
void bench_command(const BenchOptions& options);
void explain_command(const ExplainOptions& options);
void optimize_command(const OptimizeJob& job);
void compile_command(const CompileOptions& options);
void info_command(const InfoOptions& options);

}  // namespace halcast::cli
