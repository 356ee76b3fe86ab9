#include "graph/steps/kept_constants.hpp"

#include <mutex>
#include <optional>
#include <utility>

#include "runtime/terms/strided.hpp"

namespace halcast {

Array KeptConstants::settle(ValueId id, const Array& array, const Evaluator& evaluate) {
  Builder& builder = *array.builder;
  Term view = builder.term(array.term);
  const TermId source = view.kind == TermKind::View ? view.args[0] : array.term;
  if (builder.term(source).args.empty()) return array;
  // A broadcast stays one.
  const bool broadcasts = builder.term(source).size < view.size;
  const TermId kept = broadcasts ? source : array.term;
  const Term& term = builder.term(kept);
  const Array flat{&builder, kept, term.dtype, {term.size}};
  if (is_cheap_map(term) || term.size * size_of(term.dtype) > most_bytes_) return array;

  std::optional<Tensor> tensor;
  if (const std::lock_guard lock(mutex_); tensors_.contains(id)) tensor = tensors_.at(id);
  if (!tensor) {
    Tensor computed = evaluate(flat);
    const std::lock_guard lock(mutex_);
    tensor = tensors_.emplace(id, std::move(computed)).first->second;
  }
  const TermId stored = builder.constant(*tensor).term;
  if (!broadcasts) return {&builder, stored, array.dtype, array.shape};
  view.args = {stored};
  return add_picked(array, std::move(view), array.shape);
}

}  // namespace halcast
