#include "standalone/library.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "compiler/objects.hpp"
#include "graph/onnx/files.hpp"
#include "graph/ops/support.hpp"
#include "graph/passes/pipeline.hpp"
#include "graph/session/compiler_module.hpp"
#include "runtime/fail.hpp"
#include "standalone/embedded/image.hpp"
#include "standalone/interface.hpp"
#include "standalone/workshop.hpp"

namespace halcast::standalone {
namespace {

#if defined(__x86_64__)
constexpr bool kHostIsArm = false;
#else
constexpr bool kHostIsArm = true;
#endif

const std::map<std::string, std::vector<Isa>>& targets() {
  using enum Isa;
  static const std::map<std::string, std::vector<Isa>> known = {{"x86-64", {Sse41, Avx2, Avx512}},
                                                                {"sse41", {Sse41}},
                                                                {"avx2", {Avx2}},
                                                                {"avx512", {Avx512}},
                                                                {"aarch64", {Neon}},
                                                                {"neon", {Neon}}};
  return known;
}

std::string compiler_for(bool arm) {
  if (const char* named = std::getenv("HALCAST_CXX"); named != nullptr && *named != '\0') {
    return named;
  }
  return arm == kHostIsArm ? "c++" : arm ? "aarch64-linux-gnu-g++" : "x86_64-linux-gnu-g++";
}

std::string identifier(std::string_view text) {
  const std::string part = identifier_part(text);
  return part.empty() ? "model" : part[0] <= '9' ? "model_" + part : part;
}

void check_ports(const Graph& graph) {
  if (graph.outputs.empty()) fail(ErrorKind::Invalid, "the model has no outputs");
  for (const Port& input : graph.inputs) {
    if (input.type.shape) continue;
    fail(ErrorKind::Unsupported, "input \"", input.name,
         "\" has no rank, which a typed entry point needs; give it a shape in the model");
  }
}

void publish(const std::map<std::string, std::string_view>& files,
             const std::filesystem::path& folder) {
  const StagingFolder staging(folder);
  for (const auto& [name, bytes] : files) staging.write(name, {&bytes, 1});
  for (const auto& [name, bytes] : files) staging.publish(name);
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const auto& [name, isas] : targets()) names.push_back(name);
  return names;
}

Library write_library(Graph graph, const LibraryOptions& options,
                      const std::filesystem::path& folder) {
  const std::string name = identifier(options.name);
  const char* const host = kHostIsArm ? "aarch64" : "x86-64";
  KernelOrder order{targets().at(options.target.empty() ? host : options.target)};
  const bool arm = order.isas[0] == Isa::Neon;
  check_supported(graph);
  check_ports(graph);
  const auto write_kernels =
      compiler_function<decltype(halcast_write_kernels)>("halcast_write_kernels");

  simplify(graph);
  const Survey needs = survey(graph, options.samples);
  const Interface interface = write_interface(name, graph, needs.outputs);
  Image image{std::move(graph)};
  std::map<std::string, const Program*> sorted;
  for (const Program& program : needs.programs) sorted.emplace(key_of(program), &program);
  for (const auto& [key, program] : sorted) {
    image.programs.push_back(key);
    order.programs.push_back(*program);
  }
  order.keys = needs.keys;
  ImageWriter writer;
  transfer(writer, image);

  const DeferredSignals signals;
  const Workshop workshop(arm == kHostIsArm);
  workshop.write("image.bin", std::exchange(writer.bytes, {}));
  workshop.write("interface.h", interface.header);
  workshop.write("entry.cpp", interface.entry);
  write_kernels(order, workshop.path());
  workshop.link(compiler_for(arm), name);

  const SharedBytes archive = map_file(workshop.path() / "model.a");
  const std::map<std::string, std::string_view> files = {
      {text_of("halcast_", name, ".h"), interface.header},
      {text_of("halcast_", name, ".cmake"), interface.cmake},
      {text_of("libhalcast_", name, ".a"), archive.view()}};
  publish(files, folder);
  Library library{{}, order.programs.size(), order.keys.size()};
  for (const auto& [file, bytes] : files) library.files.push_back(folder / file);
  return library;
}

}  // namespace halcast::standalone
