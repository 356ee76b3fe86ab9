// A temporary folder that holds the kit, where a library is compiled and linked.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "graph/onnx/staging.hpp"

namespace halcast::standalone {

class Workshop {
 public:
  // `native` is whether the library is for this kind of machine.
  explicit Workshop(bool native);

  const std::filesystem::path& path() const { return folder_.path(); }
  void write(const std::string& name, std::string_view bytes) const;
  // Makes model.a. Throws Error, with what the tools printed.
  void link(const std::string& compiler, const std::string& name) const;

 private:
  StagingFolder folder_;
};

}  // namespace halcast::standalone
