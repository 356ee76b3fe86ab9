// Edits the tensors inside a serialised model, and copies none of the bytes around them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/onnx/files.hpp"

namespace halcast {

// Bytes in several pieces.
class Rope {
 public:
  Rope() = default;
  Rope(SharedBytes piece) { append(std::move(piece)); }

  void append(SharedBytes piece);
  void append(std::string bytes) { append(share(std::move(bytes))); }
  void append(Rope rope);
  // As a length-delimited field of a protobuf message.
  void append_field(int number, Rope content);

  size_t size() const { return size_; }
  std::vector<std::string_view> pieces() const;
  void copy_to(char* out) const;
  std::string joined() const;

 private:
  std::vector<SharedBytes> pieces_;
  size_t size_ = 0;
};

// Gives the new content of a length-delimited field, or none to leave it.
using FieldEdit = std::function<std::optional<Rope>(int number, const SharedBytes& content)>;
using TensorEdit = std::function<std::optional<Rope>(const SharedBytes&, bool is_initializer)>;

// These stop at the first malformed field, and pass the rest on for protobuf to refuse.
// edit_fields gives none if no field changed.
std::optional<Rope> edit_fields(const SharedBytes& message, const FieldEdit& edit);
Rope edit_tensors(const SharedBytes& model, const TensorEdit& edit);

}  // namespace halcast
