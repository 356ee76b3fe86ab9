#include "graph/passes/pipeline.hpp"

#include <algorithm>
#include <array>

#include "graph/passes/passes.hpp"
#include "graph/passes/remove_dead_nodes.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

// In the order in which they see a node.
constexpr auto kPasses = std::to_array<passes::Pass>({
    {"inline_constant_if", passes::inline_constant_if},
    {"resolve_cast_like", passes::resolve_cast_like},
    {"resolve_sequence_at", passes::resolve_sequence_at},
    {"fold_shapes", passes::fold_shapes},
    {"shorten_shape_chain", passes::shorten_shape_chain},
    {"absorb_expand", passes::absorb_expand},
    {"drop_ordered_gather", passes::drop_ordered_gather},
    {"unwrap_transpose", passes::unwrap_transpose},
    {"fix_reshape_target", passes::fix_reshape_target},
    {"drop_neutral_operand", passes::drop_neutral_operand},
    {"merge_casts", passes::merge_casts},
    {"merge_transposes", passes::merge_transposes},
    {"merge_slices", passes::merge_slices},
    {"merge_reshapes", passes::merge_reshapes},
    {"remove_no_ops", passes::remove_no_ops},
    {"sink_expand", passes::sink_expand},
    {"fold_constants", passes::fold_constants},
    {"merge_duplicates", passes::merge_duplicates},
});

std::vector<passes::Pass> passes_without(const std::vector<std::string>& skipped) {
  std::vector<passes::Pass> chosen(kPasses.begin(), kPasses.end());
  for (const std::string& name : skipped) {
    if (name != passes::kMergeInitializers &&
        std::ranges::count(kPasses, name, &passes::Pass::name) == 0) {
      std::string names = text_of(" ", passes::kMergeInitializers);
      for (const auto& pass : kPasses) names += text_of(" ", pass.name);
      fail(ErrorKind::Invalid, "there is no pass \"", name, "\"; choose from", names);
    }
    std::erase_if(chosen, [&](const passes::Pass& pass) { return pass.name == name; });
  }
  return chosen;
}

}  // namespace

RewriteCounts simplify(Graph& graph, const SimplifyOptions& options) {
  const std::vector<passes::Pass> chosen = passes_without(options.skipped_passes);
  int64_t dead = remove_dead_nodes(graph);
  RewriteCounts counts = passes::Rewriter(graph, options, chosen).run();
  dead += remove_dead_nodes(graph);
  if (dead > 0) counts["remove_dead_nodes"] = dead;
  return counts;
}

}  // namespace halcast
