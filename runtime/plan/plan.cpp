// Makes a plan: forms the regions, schedules each, and gives their loads and stores addresses.
#include "runtime/plan/plan.hpp"

#include "runtime/calls/free_list.hpp"
#include "runtime/fail.hpp"
#include "runtime/plan/schedule.hpp"
#include "runtime/plan/tile_shape.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {
namespace {

void place_constants(const Builder& builder, Plan& plan, Nest& nest) {
  for (size_t at = 0; at < nest.bases.size(); ++at) {
    Base& base = nest.bases[at];
    if (base.kind == Base::Kind::Literals) {
      nest.operands[at].address += plan.literals.size() * sizeof(int64_t);
      plan.literals.push_back(builder.term(base.index).slot);
    } else if (base.kind == Base::Kind::Constant) {
      const Tensor& constant = builder.constant_at(builder.term(base.index).slot);
      nest.operands[at].address += reinterpret_cast<uint64_t>(constant.data());
      plan.constants.push_back(constant.owner());
      base = {};
    }
  }
}

// A temporary's room is free again after the last nest that reads it.
void place_temporaries(std::span<const int64_t> bytes, Plan& plan) {
  SmallVector<size_t, 4> last_nest(bytes.size());
  for (size_t at = 0; at < plan.nests.size(); ++at) {
    for (const Base base : plan.nests[at].bases) {
      if (base.kind == Base::Kind::Workspace) last_nest[base.index] = at;
    }
  }
  FreeList memory;
  Dims offsets(bytes.size(), -1);
  for (size_t at = 0; at < plan.nests.size(); ++at) {
    Nest& nest = plan.nests[at];
    for (size_t operand = 0; operand < nest.bases.size(); ++operand) {
      const auto [kind, index] = nest.bases[operand];
      if (kind != Base::Kind::Workspace) continue;
      if (offsets[index] < 0) offsets[index] = memory.take(bytes[index]);
      nest.operands[operand].address += offsets[index];
      if (memory.size() > kMaxElements) fail(ErrorKind::Memory, "a run needs over 2^56 bytes");
    }
    for (const auto [kind, index] : nest.bases) {
      if (kind != Base::Kind::Workspace || last_nest[index] != at) continue;
      memory.release(offsets[index], bytes[index]);
      last_nest[index] = plan.nests.size();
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
