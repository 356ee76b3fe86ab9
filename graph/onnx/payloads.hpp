// Keeps large tensors' bytes out of ONNX's messages, so that a weight is copied once at most: from
// where it was read to where it is written.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "graph/onnx/files.hpp"
#include "graph/onnx/wire.hpp"

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace halcast {

class Payloads {
 public:
  // Gives the tensor its raw data if that is small, and else a number that stands for it.
  void attach(SharedBytes bytes, onnx::TensorProto& tensor);
  // Undoes the latter. Gives none for a tensor without such a number.
  std::optional<SharedBytes> detach(onnx::TensorProto& tensor) const;

 private:
  std::vector<SharedBytes> held_;
};

// Parses binary or text, with every tensor's raw or external data attached.
onnx::ModelProto parse_with_payloads(SharedBytes model, ExternalFiles& files, Payloads& payloads);

// A serialised model with its payloads back inside. It may be too large for protobuf to read.
Rope with_inline_data(const SharedBytes& model, const Payloads& payloads);

struct SplitModel {
  Rope model;
  Rope data;
};

// The same with the weights in a second file, which the model calls `location`.
SplitModel with_external_data(const SharedBytes& model, const Payloads& payloads,
                              const std::string& location);

}  // namespace halcast
