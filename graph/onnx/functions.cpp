#include "graph/onnx/functions.hpp"

#include <set>

#include "graph/ir/domain.hpp"
#include "runtime/fail.hpp"

namespace halcast {

Functions::Functions(onnx::ModelProto& model) {
  std::set<std::string_view> domains;
  for (const auto& opset : model.opset_import()) domains.insert(canonical_domain(opset.domain()));
  for (auto& function : *model.mutable_functions()) {
    const Key key{canonical_domain(function.domain()), function.name(), function.overload()};
    if (!by_key_.emplace(key, &function).second) {
      fail(ErrorKind::Invalid, "the function \"", function.name(), "\" is defined twice");
    }
    for (const auto& opset : function.opset_import()) {
      if (domains.insert(canonical_domain(opset.domain())).second)
        *model.add_opset_import() = opset;
    }
  }
}

onnx::FunctionProto* Functions::find(const onnx::NodeProto& node) const {
  const auto found =
      by_key_.find({canonical_domain(node.domain()), node.op_type(), node.overload()});
  return found == by_key_.end() ? nullptr : found->second;
}

}  // namespace halcast
