// The forms in which Python hands over a model.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "python/bindings.hpp"

namespace halcast::python {

// A file, or else a model's bytes, which stay valid and unchanged without the GIL.
struct ModelSource {
  // From a path, ONNX text, a bytes-like object or a ModelProto.
  explicit ModelSource(nb::handle model);

  std::optional<std::filesystem::path> path;
  nb::bytes owner;
  std::string_view bytes;
};

}  // namespace halcast::python
