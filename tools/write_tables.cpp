// Rewrites the lists that follow from the op tables: in the C header, the Python stubs and the
// docs. Each stands between a line that says "generated: NAME" and the next that says "end of
// generated".
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "graph/ops/row.hpp"

namespace halcast {
namespace {

// Index, the last, is the planner's own.
constexpr std::span kPublicOps = std::span(kOps).first(kOps.size() - 1);

std::string constant_of(const OpInfo& info) {
  std::string name = fmt::format("halcast_{}", info.name);
  std::ranges::transform(name, name.begin(), toupper);
  return name;
}

std::string c_constants() {
  std::string text;
  std::string line = " ";
  for (const OpInfo& info : kPublicOps) {
    const std::string word = fmt::format(" {},", constant_of(info));
    if (line.size() + word.size() > 100) text += std::exchange(line, " ") + "\n";
    line += word;
  }
  return text + line + "\n";
}

std::string c_functions() {
  std::string text;
  for (const OpInfo& info : kPublicOps) {
    if (info.arity > 2) continue;
    text += fmt::format("HALCAST_{}_(halcast_{}, {})\n", info.arity == 1 ? "UNARY" : "BINARY",
                        info.name, constant_of(info));
  }
  return text;
}

std::string python_functions() {
  std::string text;
  for (const OpInfo& info : kPublicOps) {
    if (info.signature != Signature::Same && info.signature != Signature::Test) continue;
    const bool scales = info.op == Op::Add || info.op == Op::Sub;
    text += fmt::format("def {}({}, out: _Out = None{}) -> _Array: ...\n", info.name,
                        info.arity == 1 ? "x: _In" : "x1: _In, x2: _In",
                        scales ? ", *, alpha: float = 1.0" : "");
  }
  return text + "\n";
}

std::string words_for(DTypeSet dtypes) {
  std::vector<std::string_view> words;
  const auto take = [&](DTypeSet group, std::string_view word) {
    if ((dtypes & group) != group) return;
    dtypes &= ~group;
    words.push_back(word);
  };
  for (const auto& [group, word] : {std::pair{kAll, "all"},
                                    {kNumbers, "numbers"},
                                    {kFloats, "floats"},
                                    {kIntegers, "integers"}}) {
    take(group, word);
  }
  for (const DTypeInfo& info : kDTypes) take(set_of(info.dtype), info.name);
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string onnx_ops() {
  std::map<DTypeSet, std::set<std::string_view>, std::greater<>> groups{{kAll, {"Constant"}},
                                                                        {kBool, {"If"}}};
  for (const ops::Family& family : ops::kFamilies) {
    for (const ops::Row& row : family.rows()) {
      if (row.runs()) groups[row.dtypes].insert(row.op_type);
    }
  }
  std::string text = "| first input | ops |\n| --- | --- |\n";
  for (const auto& [dtypes, names] : groups) {
    text += fmt::format("| {} | {} |\n", words_for(dtypes), fmt::join(names, ", "));
  }
  return text;
}

struct List {
  const char* file;
  const char* name;
  std::string (*text)();
};

constexpr List kLists[] = {
    {"include/halcast/halcast.h", "constants", c_constants},
    {"include/halcast/halcast.h", "functions", c_functions},
    {"python/halcast/_native.pyi", "functions", python_functions},
    {"docs/ops.md", "ops", onnx_ops},
};

// Returns whether the file was up to date.
bool update(const std::filesystem::path& path, const List& list, bool writes) {
  const std::string old = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const size_t marker = old.find(fmt::format("generated: {}", list.name));
  const size_t end_marker = old.find("end of generated", marker);
  if (end_marker == std::string::npos)
    fail(ErrorKind::Invalid, path.string(), " lacks the markers of ", list.name);
  const std::string fresh = old.substr(0, old.find('\n', marker) + 1) + list.text() +
                            old.substr(old.rfind('\n', end_marker) + 1);
  if (fresh == old) return true;
  if (writes) std::ofstream(path) << fresh;
  fmt::print("{}: the {} {}\n", list.file, list.name,
             writes ? "are rewritten" : "are stale; run write_tables");
  return false;
}

}  // namespace
}  // namespace halcast

int main(int argc, char** argv) {
  CLI::App app("Rewrites the lists that follow from the op tables.");
  std::string root = ".";
  bool only_checks = false;
  app.add_option("checkout", root);
  app.add_flag("--check", only_checks, "Write nothing, and fail if a list is stale");
  CLI11_PARSE(app, argc, argv);
  bool is_current = true;
  for (const halcast::List& list : halcast::kLists) {
    is_current &= halcast::update(std::filesystem::path(root) / list.file, list, !only_checks);
  }
  return only_checks && !is_current ? 1 : 0;
}
