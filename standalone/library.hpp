// Turns a model into a static library, a C header and a CMake file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/ir/graph.hpp"
#include "standalone/survey.hpp"

namespace halcast::standalone {

struct LibraryOptions {
  std::string name;    // Starts each name in the header, once it is made an identifier.
  std::string target;  // One of target_names(); empty means this kind of machine.
  Samples samples;
};

struct Library {
  std::vector<std::filesystem::path> files;
  size_t compiled_kernels = 0;
  size_t basic_kernels = 0;
};

std::vector<std::string> target_names();

// The files appear in `folder` only when all are complete.
Library write_library(Graph graph, const LibraryOptions& options,
                      const std::filesystem::path& folder);

}  // namespace halcast::standalone
