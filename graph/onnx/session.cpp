#include "halcast/session.hpp"

#include "graph/onnx/load.hpp"

namespace halcast {

Session Session::from_file(const std::filesystem::path& path, const SessionOptions& options) {
  return Session(load_model(path), options);
}

Session Session::from_bytes(std::string_view model, const SessionOptions& options) {
  return Session(parse_model(model), options);
}

}  // namespace halcast
