#include "graph/ops/row.hpp"

#include <unordered_map>

#include "runtime/custom_ops.hpp"

namespace halcast::ops {
namespace {

Array lower_custom(const Call& call) {
  const CustomOp& custom = *find_custom_op(call.node.domain, call.node.op_type);
  if (call.inputs.size() != custom.arity || !call.node.attributes.empty()) {
    fail(ErrorKind::Invalid, "it must have ", custom.arity, " inputs and no attributes");
  }
  SmallVector<Array, kMaxArity> operands;
  for (size_t at = 0; at < custom.arity; ++at) operands.push_back(call.peer(at));
  return map(custom.op, operands);
}

}  // namespace

const Row* find_row(const Node& node) {
  if (!node.domain.empty()) {
    static constexpr Row kCustom{"", lower_custom, kNumbers, kMaxArity, kBroadcasts};
    return find_custom_op(node.domain, node.op_type) != nullptr ? &kCustom : nullptr;
  }
  static const auto kRows = [] {
    std::unordered_map<std::string_view, const Row*> rows;
    for (const Family& family : kFamilies) {
      for (const Row& row : family.rows()) rows.emplace(row.op_type, &row);
    }
    return rows;
  }();
  const auto found = kRows.find(node.op_type);
  return found != kRows.end() ? found->second : nullptr;
}

bool broadcasts(const Node& node, int64_t opset) {
  const Row* const row = find_row(node);
  return row != nullptr && row->has(kBroadcasts) && opset >= (row->max_inputs == kMany ? 8 : 7);
}

Arrays lower(const Call& call) {
  const Row* const row = find_row(call.node);
  if (row == nullptr || !row->runs()) fail(ErrorKind::Unsupported, "halcast cannot run this op");
  if (call.inputs.size() > row->max_inputs) {
    fail(ErrorKind::Invalid, "it has ", call.inputs.size(), " inputs but takes at most ",
         row->max_inputs);
  }
  call.input(0, row->dtypes);
  const size_t wanted = call.node.outputs.size();
  const auto check_outputs = [&](size_t most) {
    if (wanted > most)
      fail(ErrorKind::Invalid, "it has ", wanted, " outputs but gives at most ", most);
  };
  if (const auto* const opaque = std::get_if<OpaqueOp>(&row->lower)) {
    check_outputs(opaque->max_outputs);
    return opaque->operands(call);
  }
  const auto* const of_one = std::get_if<Array (*)(const Call&)>(&row->lower);
  Arrays outputs = of_one != nullptr ? Arrays{(*of_one)(call)}
                                     : std::get<Arrays (*)(const Call&)>(row->lower)(call);
  check_outputs(outputs.size());
  outputs.resize(wanted);
  return outputs;
}

}  // namespace halcast::ops
