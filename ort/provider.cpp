#include "ort/provider.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "halcast/compiler.hpp"
#include "ort/claim.hpp"
#include "ort/convert.hpp"
#include "ort/kernel.hpp"
#include "runtime/catalogue.hpp"

namespace halcast::ort {
namespace {

// Whether any node is left to others.
bool claim_nodes(Ort::ConstGraph graph, const std::set<std::string>& excluded,
                 OrtEpGraphSupportInfo* claims) {
  if (graph.GetParentNode() != nullptr) return true;  // The body of a loop or a branch.
  const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  const OrtNodeFusionOptions options{.ort_version_supported = ORT_API_VERSION,
                                     .drop_constant_initializers = false};
  Graph outline = outline_of(graph);
  for (Node& node : outline.nodes) {
    if (excluded.contains(node.op_type)) node.domain = "excluded";  // Where halcast has no ops.
  }
  size_t claimed = 0;
  for (const Group& group : choose_groups(outline)) {
    std::vector<const OrtNode*> members;
    for (const size_t node : group) members.push_back(nodes[node]);
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(claims, members.data(),
                                                                        members.size(), &options));
    claimed += group.size();
  }
  return claimed < nodes.size();
}

// Hands over all of the kernels or none.
void make_kernels(const OrtGraph** graphs, const OrtNode** fused_nodes, const PlanOptions& options,
                  std::span<OrtNodeComputeInfo*> results) {
  std::vector<std::unique_ptr<FusedKernel>> kernels;
  for (size_t at = 0; at < results.size(); ++at) {
    kernels.push_back(std::make_unique<FusedKernel>(
        convert_fused(Ort::ConstGraph(graphs[at]), Ort::ConstNode(fused_nodes[at])), options));
  }
  for (size_t at = 0; at < results.size(); ++at) results[at] = kernels[at].release();
}

}  // namespace

Provider::Provider(const ProviderOptions& options)
    : OrtEp{.ort_version_supported = ORT_API_VERSION},
      options_{&default_catalogue(), options.compile ? &default_compiler() : nullptr},
      excluded_(options.excluded) {
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return status_of([&] {
      Provider& provider = *static_cast<Provider*>(self);
      if (claim_nodes(Ort::ConstGraph(graph), provider.excluded_, claims)) {
        // Between our kernels, the weights of other nodes pass through the cache.
        provider.options_.machine.cache = PlanOptions().machine.cache / 2;
      }
    });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** kernels, OrtNode**) noexcept {
    return status_of([&] {
      make_kernels(graphs, fused_nodes, static_cast<Provider*>(self)->options_, {kernels, count});
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** kernels, size_t count) noexcept {
    for (auto* kernel : std::span(kernels, count)) delete static_cast<FusedKernel*>(kernel);
  };
}

}  // namespace halcast::ort
