#include "graph/steps/bound_plan.hpp"

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast {
namespace {

constexpr int64_t kQuickElements = int64_t{1} << 16;
constexpr size_t kWeightOfTerm = 256;

bool is_quick(const Builder& builder, TermId last) {
  int64_t elements = 0;
  for (TermId id = 0; id <= last && elements <= kQuickElements; ++id) {
    const Term& term = builder.term(id);
    if (term.kind == TermKind::Reduce) elements += builder.term(term.args[0]).size;
    if (!term.args.empty()) elements += term.size;
  }
  return elements <= kQuickElements;
}

// Asking the system for its limit would be a noticeable part of making a small plan.
void check_fits(size_t bytes, size_t memory_limit, const auto& describe) {
  if (memory_limit != 0 && bytes > memory_limit) {
    fail(ErrorKind::Memory, describe(), " needs ", bytes, " bytes, but the memory limit is ",
         memory_limit);
  }
  if (bytes > (size_t{1} << 24) && bytes > memory_capacity()) {
    fail(ErrorKind::Memory, describe(), " needs ", bytes, " bytes, but this process may hold only ",
         memory_capacity(), " in memory");
  }
}

}  // namespace

BoundPlan bind_plan(const Builder& builder, std::span<const Array> outputs,
                    const PlanOptions& options, size_t memory_limit) {
  BoundPlan bound;
  SmallVector<PlanOutput, 4> targets;
  size_t footprint = 0;
  TermId last = -1;
  for (const Array& array : outputs) {
    const size_t bytes = static_cast<size_t>(array.size()) * size_of(array.dtype);
    footprint += bytes;
    check_fits(footprint, memory_limit,
               [&] { return text_of("a run with the result ", array.dtype, array.shape); });
    bound.outputs.push_back({array.dtype, array.shape, bytes});
    targets.push_back({array});
    last = std::max(last, array.term);
  }
  bound.quick = footprint <= kQuickElements * sizeof(float) && is_quick(builder, last);
  bound.weight = kWeightOfTerm * (last + 1);
  bound.plan = make_plan(builder, targets, options);

  // A workspace near the top of size_t must not wrap the sum.
  footprint += std::min(bound.plan.workspace_bytes, SIZE_MAX - footprint);
  check_fits(footprint, memory_limit, [] { return "a run, with its intermediate values,"; });
  note_run_footprint(footprint);
  return bound;
}

}  // namespace halcast
