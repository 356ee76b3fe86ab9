#include "runtime/plan/plan.hpp"

#include <optional>
#include "runtime/calls/free_list.hpp"

#include "runtime/fail.hpp"
#include "runtime/plan/schedule.hpp"
#include "runtime/plan/tile_shape.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {
namespace {

void place_constants(const Builder& builder, Plan& plan, Nest& nest) {
  for (NestOperand& operand : nest.operands) {
    if (operand.base.kind == Base::Kind::Literals) {
      operand.offset += plan.literals.size() * sizeof(Size);
      plan.literals.push_back(builder.term(operand.base.index).bits);
    } else if (operand.base.kind == Base::Kind::Constant) {
      const Tensor& constant = builder.constant_at(builder.term(operand.base.index).slot);
      operand.offset += reinterpret_cast<intptr_t>(constant.data());
      plan.constants.push_back(constant.owner());
      operand.base = {};
    }
  }
}

// A temporary's room is free again after the last nest that reads it.
void place_temporaries(SizeList bytes, Plan& plan) {
  SmallVector<const Nest*, 4> last_nest(bytes.size());
  for (const Nest& nest : plan.nests) {
    for (const NestOperand& operand : nest.operands) {
      if (operand.base.kind == Base::Kind::Workspace) last_nest[operand.base.index] = &nest;
    }
  }
  FreeList memory;
  SmallVector<std::optional<Size>, 4> offsets(bytes.size());
  for (Nest& nest : plan.nests) {
    for (NestOperand& operand : nest.operands) {
      const auto [kind, index] = operand.base;
      if (kind != Base::Kind::Workspace) continue;
      if (!offsets[index]) offsets[index] = memory.take(bytes[index]);
      operand.offset += *offsets[index];
      if (memory.size() > kMaxElements) fail(ErrorKind::Memory, "a run needs over 2^56 bytes");
    }
    for (const NestOperand& operand : nest.operands) {
      const auto [kind, index] = operand.base;
      if (kind != Base::Kind::Workspace || last_nest[index] != &nest) continue;
      memory.release(*offsets[index], bytes[index]);
      last_nest[index] = nullptr;
    }
  }
  plan.workspace_bytes = memory.size();
}

}  // namespace

Plan make_plan(const Builder& builder, std::span<const PlanOutput> outputs,
               const PlanOptions& options) {
  Regions regions = fuse(builder, outputs, options.fuse);
  Plan plan;
  plan.nests.reserve(regions.list.size());
  for (size_t at = regions.list.size(); at-- > 0;) {
    Nest& nest = plan.nests.emplace_back();
    turn_short_rows(builder, regions.list[at]);
    schedule(builder, regions.list[at], options, nest);
    place_constants(builder, plan, nest);
  }
  place_temporaries(regions.temporary_bytes, plan);
  return plan;
}

}  // namespace halcast
