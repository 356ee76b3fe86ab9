#include "cli/drawing.hpp"

#include <fmt/core.h>

#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cli/report_text.hpp"
#include "graph/ops/support.hpp"

namespace halcast::cli {
namespace {

// These keep a box legible, and its label within the 16 KiB that dot reads.
constexpr size_t kMaxNameBytes = 72;
constexpr size_t kMaxListedNodes = 24;

constexpr std::string_view kOpening = R"(digraph halcast {
  graph [fontname="Helvetica", fontsize=11];
  node [fontname="Helvetica", fontsize=11, shape=box, style="filled,rounded", fillcolor=white];
  edge [fontname="Helvetica", fontsize=10];
)";
constexpr std::string_view kComputed = R"(style=filled, fillcolor="#dbeafe")";
constexpr std::string_view kUnsupported = R"(style=filled, fillcolor="#fecaca")";
constexpr std::string_view kTemporary = R"(fillcolor="#fef3c7")";
constexpr std::string_view kConstant = R"(fillcolor="#e5e7eb")";

// For a quoted label, in which dot gives a meaning to quotes, backslashes and entities alone.
std::string escaped(std::string_view name) {
  std::string text;
  // The end of an exporter's name says the most.
  if (name.size() > kMaxNameBytes) {
    name.remove_prefix(name.size() - kMaxNameBytes);
    while (!name.empty() && (name[0] & 0xc0) == 0x80) name.remove_prefix(1);
    text = "...";
  }
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
    if (letter == '&') text += "amp;";
  }
  return text;
}

std::string box(char kind, size_t number, std::string_view label, std::string_view look = {}) {
  return fmt::format("  {}{} [label=\"{}\"{}{}];\n", kind, number, label, look.empty() ? "" : ", ",
                     look);
}

std::string region_label(const RegionReport& region, size_t number) {
  std::string label = fmt::format("region {}: {}\\n\\n", number, loops_text(region));
  for (size_t at = 0; at < region.nodes.size(); ++at) {
    if (at == kMaxListedNodes)
      return label + fmt::format("and {} more\\l", region.nodes.size() - at);
    const Node& node = *region.nodes[at];
    label += fmt::format("{}  {}\\l", node.op_type, escaped(node.name));
  }
  return label;
}

std::string_view look_of(Base::Kind kind) {
  if (kind == Base::Kind::Workspace) return kTemporary;
  return kind == Base::Kind::Constant ? kConstant : "";
}

}  // namespace

std::string draw_regions(const Explanation& explanation) {
  std::string dot(kOpening);
  dot += fmt::format("  label=\"{} moved; {} without fusion\";\n", bytes_text(explanation.bytes),
                     bytes_text(explanation.unfused_bytes));
  for (size_t at = 0; at < explanation.storages.size(); ++at) {
    const auto& [kind, name, type] = explanation.storages[at];
    dot += box('m', at, escaped(name) + "\\n" + type, look_of(kind));
  }
  size_t number = 0;
  for (const RegionReport& region : explanation.regions) {
    ++number;
    dot += box('r', number, region_label(region, number), kComputed);
    for (const auto [storage, bytes, base] : region.reads) {
      dot += fmt::format("  m{} -> r{} [label=\" {}\"];\n", storage, number, bytes_text(bytes));
    }
    for (const auto [storage, bytes, base] : region.writes) {
      dot += fmt::format("  r{} -> m{} [label=\" {}\"];\n", number, storage, bytes_text(bytes));
    }
  }
  return dot + "}\n";
}

std::string draw_nodes(const Graph& graph) {
  std::string dot(kOpening);
  std::unordered_map<ValueId, size_t> sources;
  size_t boxes = 0;
  const auto add = [&](std::string_view first, std::string_view second, std::string_view look,
                       const ValueIds& all_reads) {
    const std::set<ValueId> reads(all_reads.begin(), all_reads.end());
    dot += box('n', boxes, escaped(first) + "\\n" + escaped(second), look);
    for (const ValueId id : reads) {
      if (id == kAbsent || !sources.contains(id)) continue;
      dot += fmt::format("  n{} -> n{};\n", sources[id], boxes);
    }
    return boxes++;
  };
  for (const Port& port : graph.inputs) {
    sources[port.value] = add(port.name, describe(port.type), "", {});
  }
  for (const Node& node : graph.nodes) {
    const size_t number =
        add(node.op_type, node.name, is_supported(node) ? kComputed : kUnsupported, reads_of(node));
    for (const ValueId id : node.outputs) sources[id] = number;
  }
  for (const Port& port : graph.outputs) add(port.name, describe(port.type), "", {port.value});
  return dot + "}\n";
}

}  // namespace halcast::cli
