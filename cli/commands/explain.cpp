#include "graph/session/explain.hpp"

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/drawing.hpp"
#include "cli/print_nest.hpp"
#include "cli/report_text.hpp"
#include "graph/onnx/load.hpp"
#include "graph/ops/support.hpp"
#include "graph/passes/pipeline.hpp"

namespace halcast::cli {
namespace {

int64_t count_nodes(const Graph& graph) {
  int64_t count = 0;
  for_each_node(graph, [&](const Node&) { ++count; });
  return count;
}

void print_rewrites(const RewriteCounts& counts, int64_t before, int64_t after) {
  fmt::print("rewrites: {} -> {}\n", count_text(before, "node"), after);
  for (const auto& [pass, count] : counts) fmt::print("  {:<24} {:>6}\n", pass, count);
}

void print_obstacles(const Graph& graph, const std::vector<std::string>& unsupported) {
  std::map<std::string, int64_t> counts;
  int64_t stopped = 0;
  for_each_node(graph, [&](const Node& node) {
    if (const auto what = obstacle(node)) {
      ++counts[*what];
      ++stopped;
    }
  });
  fmt::print(
      "\nno regions: halcast cannot run this model. It has the ops of {} of its {}, but lacks\n",
      count_nodes(graph) - stopped, count_text(count_nodes(graph), "node"));
  for (const std::string& what : unsupported) {
    if (counts.contains(what)) {
      fmt::print("  {:<24} {:>6}\n", printable(what), counts[what]);
    } else {
      fmt::print("  {}\n", printable(what));
    }
  }
}

void print_nodes(const std::vector<const Node*>& nodes) {
  for (const Node* node : nodes) {
    fmt::print("  {:<8} {} ({})\n", "node", printable(node->name), node->op_type);
  }
}

void print_transfers(std::string_view label, const std::vector<Transfer>& transfers,
                     const Explanation& explanation) {
  for (const auto [storage, bytes, base] : transfers) {
    const auto& [kind, name, type] = explanation.storages[storage];
    fmt::print("  {:<8} {}: {}, {}{}\n", label, printable(name), type, bytes_text(bytes),
               kind == Base::Kind::Workspace ? ", temporary" : "");
  }
}

void print_regions(const Explanation& explanation, bool kernels) {
  for (size_t at = 0; at < explanation.regions.size(); ++at) {
    const RegionReport& region = explanation.regions[at];
    if (explanation.regions.back().step > 0 &&
        (at == 0 || explanation.regions[at - 1].step != region.step))
      fmt::print("\nstep {}\n", region.step + 1);
    fmt::print("\nregion {}: {}\n", at + 1, loops_text(region));
    print_transfers("reads", region.reads, explanation);
    print_nodes(region.nodes);
    print_transfers("writes", region.writes, explanation);
    if (kernels) print_nest(region, explanation);
  }
  if (!explanation.idle.empty()) fmt::print("\nin no region\n");
  print_nodes(explanation.idle);
}

void print_totals(const Explanation& explanation) {
  fmt::print("\n{:<10} {} moved in {}\n", "fused", bytes_text(explanation.bytes),
             count_text(std::ssize(explanation.regions), "region"));
  fmt::print("{:<10} {} moved in {}\n", "unfused", bytes_text(explanation.unfused_bytes),
             count_text(static_cast<int64_t>(explanation.unfused_regions), "region"));
  fmt::print("{:<10} {}\n", "workspace", bytes_text(explanation.workspace_bytes));
}

}  // namespace

void explain_command(const ExplainOptions& options) {
  const Graph original = load_model(options.job.model);
  Graph graph = original;
  const RewriteCounts counts = simplify(graph);

  // A session checks before it rewrites, so an op that the rewrites remove stops it too.
  if (const auto unsupported = list_unsupported(original); !unsupported.empty()) {
    if (options.dot) return fmt::print("{}", draw_nodes(graph));
    print_rewrites(counts, count_nodes(original), count_nodes(graph));
    return print_obstacles(graph, unsupported);
  }

  JobOptions job_options = options.job;
  job_options.random = true;
  const Job job = prepare_job(original, job_options);
  const Explanation explanation = explain(job.session.executable(), job.call());
  if (options.dot) return fmt::print("{}", draw_regions(explanation));
  print_rewrites(counts, count_nodes(original), count_nodes(graph));
  print_regions(explanation, options.kernels);
  print_totals(explanation);
}

}  // namespace halcast::cli
