#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "graph/onnx/save.hpp"
#include "graph/onnx/staging.hpp"

namespace halcast::cli {
namespace {

void print_table(const OptimizedModel& model, const SavedModel& saved) {
  std::map<std::string, std::pair<int64_t, int64_t>> rows;
  for (const auto& [op, count] : model.before) rows[printable(op)].first = count;
  for (const auto& [op, count] : model.after) rows[printable(op)].second = count;
  size_t width = 5;
  for (const auto& [op, counts] : rows) width = std::max(width, op.size());
  const auto print_row = [&](std::string_view label, int64_t before, int64_t after) {
    const std::string change = before == after ? "" : fmt::format(" {:+12}", after - before);
    fmt::print("{:<{}} {:12} {:12}{}\n", label, width, before, after, change);
  };

  fmt::print("{:<{}} {:>12} {:>12} {:>12}\n", "op", width, "before", "after", "change");
  int64_t before = 0;
  int64_t after = 0;
  for (const auto& [op, counts] : rows) {
    print_row(op, counts.first, counts.second);
    before += counts.first;
    after += counts.second;
  }
  fmt::print("\n");
  print_row("nodes", before, after);
  print_row("bytes", static_cast<int64_t>(model.source_bytes), static_cast<int64_t>(saved.bytes));
}

SavedModel save_tidily(const OptimizedModel& model, const std::filesystem::path& path) {
  const DeferredSignals signals;
  return save(model, path);
}

}  // namespace

void optimize_command(const OptimizeJob& job) {
  const OptimizedModel model = optimized_file(job.input, job.options);
  const SavedModel saved = save_tidily(model, job.output);
  if (!model.warning.empty()) fmt::print(stderr, "halcast: {}\n", model.warning);
  print_table(model, saved);
  if (saved.data_file) fmt::print("\nThe weights are in {}\n", saved.data_file->native());
  for (const auto& file : saved.unused_files) {
    fmt::print("{} is no longer used; delete it unless another model reads it\n", file.native());
  }
}

}  // namespace halcast::cli
