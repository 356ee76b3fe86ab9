#include "graph/onnx/optimize.hpp"

#include <set>
#include <unordered_map>
#include <utility>

#include "graph/ir/domain.hpp"
#include "graph/onnx/export.hpp"
#include "graph/onnx/import.hpp"
#include "graph/onnx/infer.hpp"
#include "graph/onnx/input_shapes.hpp"
#include "graph/onnx/parse.hpp"
#include "graph/passes/pipeline.hpp"
#include "halcast/session.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

void count_ops(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, OpCounts& counts) {
  for (const auto& node : nodes) {
    const std::string_view domain = canonical_domain(node.domain());
    ++counts[text_of(domain, domain.empty() ? "" : ".", node.op_type())];
    for (const auto& attribute : node.attribute()) {
      count_ops(attribute.g().node(), counts);
      for (const auto& body : attribute.graphs()) count_ops(body.node(), counts);
    }
  }
}

OpCounts count_ops(const onnx::ModelProto& model) {
  OpCounts counts;
  count_ops(model.graph().node(), counts);
  for (const auto& function : model.functions()) count_ops(function.node(), counts);
  return counts;
}

// No pass removes or renames an output, so each value to keep becomes one for a while. That goes
// for those that the quantization annotations name, too.
void add_kept_outputs(onnx::GraphProto& graph, const std::vector<std::string>& keep) {
  if (keep.empty() && graph.quantization_annotation().empty()) return;
  std::unordered_map<std::string, onnx::ValueInfoProto> values;
  for (const auto& input : graph.input()) values[input.name()];
  for (const auto& dense : graph.initializer()) values[dense.name()];
  for (const auto& sparse : graph.sparse_initializer()) values[sparse.values().name()];
  for (const auto& node : graph.node()) {
    for (const std::string& name : node.output()) values[name];
  }
  values.erase("");
  for (const auto& info : graph.value_info()) {
    if (values.contains(info.name())) values[info.name()] = info;
  }
  for (const std::string& name : keep) {
    if (values.contains(name)) continue;
    fail(ErrorKind::Invalid, "there is no value \"", name, "\" to keep; name an initializer or ",
         "a node's output in the main graph");
  }
  std::set<std::string> kept(keep.begin(), keep.end());
  for (const auto& annotation : graph.quantization_annotation()) {
    kept.insert(annotation.tensor_name());
    for (const auto& entry : annotation.quant_parameter_tensor_names()) kept.insert(entry.value());
  }
  for (const auto& output : graph.output()) kept.erase(output.name());
  for (const std::string& name : kept) {
    if (values.contains(name)) (*graph.add_output() = values[name]).set_name(name);
  }
}

void remove_kept_outputs(onnx::GraphProto& graph, int own_outputs) {
  for (int at = own_outputs; at < graph.output_size(); ++at) {
    if (graph.output(at).has_type()) *graph.add_value_info() = graph.output(at);
  }
  graph.mutable_output()->DeleteSubrange(own_outputs, graph.output_size() - own_outputs);
}

// Empty if the passes know what the model means.
std::string obstacle_in(const onnx::ModelProto& model) {
  if (!model.training_info().empty()) return "its training_info may read or update any value";
  for (const auto& opset : model.opset_import()) {
    const bool is_known = opset.version() >= kOldestOpset && opset.version() <= kNewestOpset;
    if (canonical_domain(opset.domain()).empty() && !is_known) {
      return text_of("it has opset ", opset.version(), ", and halcast knows ", kOldestOpset, " to ",
                     kNewestOpset);
    }
  }
  return {};
}

void rewrite(onnx::ModelProto& model, const OptimizeOptions& options, OptimizedModel& result) {
  const SimplifyOptions passes{.equal_dims = fix_input_shapes(*model.mutable_graph(), options),
                               .keep_quantizers = true,
                               .fold_limit_bytes = options.fold_limit,
                               .skipped_passes = options.skip,
                               .infer_foreign = onnx_inference(model)};
  const int own_outputs = model.graph().output_size();
  add_kept_outputs(*model.mutable_graph(), options.keep);
  if (const std::string obstacle = obstacle_in(model); !obstacle.empty()) {
    result.warning = "the graph stays as it is, since " + obstacle;
    Graph nothing;
    simplify(nothing, passes);  // Checks the names of the passes.
    model.mutable_graph()->mutable_output()->DeleteSubrange(
        own_outputs, model.graph().output_size() - own_outputs);
    return;
  }
  Graph graph = import_model(std::move(model), {},
                             {.payloads = &result.payloads, .keep_calls = options.keep_functions});
  graph.dialect = Dialect::Common;
  simplify(graph, passes);
  model = export_model(graph, &result.payloads);
  remove_kept_outputs(*model.mutable_graph(), own_outputs);
}

OptimizedModel optimized(const SharedBytes& source, ExternalFiles files,
                         const OptimizeOptions& options) {
  OptimizedModel result{.files = std::move(files), .source_bytes = source.size};
  onnx::ModelProto model = parse_with_payloads(source, result.files, result.payloads);
  check_has_graph(model);
  for (const auto& [path, file] : result.files.opened()) result.source_bytes += file.size;
  result.before = count_ops(model);
  rewrite(model, options, result);
  result.after = count_ops(model);
  result.message = share(serialize(model));
  return result;
}

}  // namespace

Rope OptimizedModel::bytes() const {
  Rope whole = with_inline_data(message, payloads);
  check_result_size(whole.size());
  return whole;
}

OptimizedModel optimized_bytes(std::string_view model, const OptimizeOptions& options) {
  return optimized(borrow(model), {}, options);
}

OptimizedModel optimized_file(const std::filesystem::path& path, const OptimizeOptions& options) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return path.string(); },
                      [&] { return optimized(file, ExternalFiles(path), options); });
}

std::string optimize(std::string_view model, const OptimizeOptions& options) {
  return optimized_bytes(model, options).bytes().joined();
}

}  // namespace halcast
