// The text files of a model's library. No name from the model reaches them unfiltered.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "graph/ir/graph.hpp"
#include "standalone/survey.hpp"

namespace halcast::standalone {

// Letters and digits with single underscores between them; it may be empty or start with a digit.
std::string identifier_part(std::string_view text);

struct Interface {
  std::string header;  // For the user.
  std::string cmake;
  std::string entry;  // Defines what the header declares, and includes the file image.bin.
};

// `name` is an identifier.
Interface write_interface(const std::string& name, const Graph& graph,
                          std::span<const OutputType> outputs);

}  // namespace halcast::standalone
