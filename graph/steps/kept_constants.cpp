#include "graph/steps/kept_constants.hpp"

#include <algorithm>
#include <mutex>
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
  if (is_cheap_map(term)) return array;

  const size_t bytes = term.size.now() * size_of(term.dtype);
  std::unique_lock lock(mutex_);
  if (!tensors_.contains(id)) {
    if (bytes > room_) return array;
    lock.unlock();
    Tensor computed = evaluate(flat);
    lock.lock();
    if (tensors_.emplace(id, std::move(computed)).second) room_ -= std::min(room_, bytes);
  }
  const Tensor tensor = tensors_.at(id);
  lock.unlock();
  if (tensor.bytes() != bytes)
    return array;  // Another step's lowering left the broadcast elsewhere.
  const TermId stored = builder.constant(tensor).term;
  if (!broadcasts) return {&builder, stored, array.dtype, array.shape};
  view.args = {stored};
  return add_picked(array, std::move(view), array.shape);
}

}  // namespace halcast
