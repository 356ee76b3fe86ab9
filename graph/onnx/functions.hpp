// The functions that a model defines for itself.
#pragma once

#include <map>
#include <string_view>
#include <tuple>

#include "onnx/onnx_pb.h"

namespace halcast {

// ONNX's own domain has two spellings; this gives the empty one.
inline std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

class Functions {
 public:
  // Adds the domains that the functions import to the model's own, as inlining them requires.
  explicit Functions(onnx::ModelProto& model);

  // The function that `node` calls, or null.
  onnx::FunctionProto* find(const onnx::NodeProto& node) const;

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, onnx::FunctionProto*> by_key_;
};

}  // namespace halcast
