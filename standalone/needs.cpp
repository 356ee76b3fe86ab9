#include "standalone/needs.hpp"

namespace halcast::standalone {
namespace {

void add_map(Op op, DType dtype, DType result, std::set<KernelKey>& keys) {
  if (op == Op::Cast && dtype == result) return;
  for (unsigned uniform = 0; uniform + 1 < 1U << info_of(op).arity; ++uniform) {
    keys.insert(map_key(op, dtype, result, uniform));
  }
}

// Every kernel that a plan may choose for the term, whatever the layout, with `dtype` as its T.
void add_term(const Need& term, DType dtype, DType result, std::set<KernelKey>& keys) {
  // A short row is copied as one wider element.
  for (int size = size_of(result); size <= 8; size *= 2) {
    for (const KernelKey key : copy_keys(size)) keys.insert(key);
  }
  if (term.kind == TermKind::Map || term.kind == TermKind::Reduce)
    add_map(term.op, dtype, result, keys);
  if (term.kind == TermKind::Reduce) keys.insert(reduce_key(term.op, dtype));
  if (term.kind == TermKind::Iota) keys.insert(count_key());
  if (term.kind == TermKind::Gather) {
    for (const GatherForm form : kGatherForms) keys.insert(gather_key(size_of(result), form));
  }
}

}  // namespace

void add_needed_keys(const Builder& general, std::set<KernelKey>& keys) {
  bool counts = false;
  for (const Need& term : general.needs()) {
    add_term(term, term.op_dtype, term.dtype, keys);

    // Whether a 16-bit float is held may depend on a branch, or on which operands are empty.
    if (is_half(term.dtype) || is_half(term.op_dtype)) {
      const DType half = is_half(term.op_dtype) ? term.op_dtype : term.dtype;
      add_term(term, widened(term.op_dtype), term.op == Op::Cast ? term.dtype : widened(term.dtype),
               keys);
      add_map(Op::Cast, half, DType::Float32, keys);
      add_map(Op::Cast, DType::Float32, half, keys);
    }

    // Positions along an axis are int32 only while they fit it.
    counts |= term.kind == TermKind::Iota;
    const auto longer = [](DType dtype) { return dtype == DType::Int32 ? DType::Int64 : dtype; };
    if (counts) add_term(term, longer(term.op_dtype), longer(term.dtype), keys);
  }
}

}  // namespace halcast::standalone
