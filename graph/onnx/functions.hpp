// The functions that a model defines for itself.
#pragma once

#include <map>
#include <string_view>
#include <tuple>

#include "onnx/onnx_pb.h"

namespace halcast {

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
