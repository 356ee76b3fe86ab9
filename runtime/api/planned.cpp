#include "runtime/api/planned.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast::api {
namespace {

constexpr size_t kCachedPlans = 8;
constexpr size_t kStackTemporary = 4096;

using Key = SmallVector<int64_t, 64>;

// All that follows from a request's key, and so needs checking only once.
struct Prepared {
  Plan plan;
  Reach out;
  std::array<Reach, kMaxArity> inputs;
  std::array<bool, kMaxArity> in_place{};  // Whether the input may start where the output does.
  bool uses_threads = false;
};

struct Slot {
  Key key;
  Prepared prepared;
  int runs = 0;  // A caller's parallel-for may make other calls on this thread in mid-run.
};

// The plans lie in the thread's own storage, so neither a hit nor a small miss locks or allocates.
class RecentPlans {
 public:
  ~RecentPlans() { destroyed = true; }

  Slot* find(const Key& key) {
    auto* const found = std::ranges::find(slots_, key, &Slot::key);
    return found == slots_.end() ? nullptr : found;
  }

  // The oldest slot, or null if that is in use.
  Slot* evict() {
    Slot& slot = slots_[next_++ % kCachedPlans];
    return slot.runs == 0 ? &slot : nullptr;
  }

  // Exit handlers may make calls after that.
  static inline thread_local bool destroyed = false;

 private:
  std::array<Slot, kCachedPlans> slots_;
  size_t next_ = 0;
};

void append_layout(Key& key, const halcast_view* view, int input) {
  if (!is_readable(view)) fail_on_view(view, input);
  key.push_back(view->rank << 16 | static_cast<int>(strides_of(*view).size()) << 8 | view->dtype);
  for (const int64_t extent : shape_of(*view)) key.push_back(extent);
  for (const int64_t stride : strides_of(*view)) key.push_back(stride);
}

Key key_of(const Request& request) {
  Key key{reinterpret_cast<int64_t>(request.formula), std::ssize(request.parameters)};
  for (const int64_t parameter : request.parameters) key.push_back(parameter);
  for (int at = 0; at < std::ssize(request.inputs); ++at)
    append_layout(key, request.inputs[at], at);
  append_layout(key, request.out, -1);
  return key;
}

Array fit_to_output(Array result, const Request& request) {
  const halcast_view& out = *request.out;
  if (result.dtype != dtype_of(out)) {
    fail(ErrorKind::Type, "the output is ", dtype_of(out), " but must be ", result.dtype);
  }
  Array fitted = request.elementwise ? expand(result, shape_of(out)) : result;
  if (!std::ranges::equal(fitted.shape, shape_of(out))) {
    fail(ErrorKind::Shape, "the output has shape ", shape_of(out), " but the result has ",
         result.shape);
  }
  return fitted;
}

Prepared prepare(const Request& request) {
  Prepared prepared;
  prepared.out = reach_of(*request.out);
  Builder builder;
  SmallVector<Array, kMaxArity> inputs;
  for (const halcast_view* view : request.inputs) {
    prepared.inputs.at(inputs.size()) = reach_of(*view);
    inputs.push_back(builder.input(static_cast<int>(inputs.size()), dtype_of(*view),
                                   Dims(shape_of(*view)), strides_of(*view)));
  }
  const PlanOutput output{fit_to_output(rounded(request.formula(inputs, request)), request),
                          Dims(strides_of(*request.out))};
  if (prepared.out.empty()) return prepared;
  require_distinct_elements(*request.out);

  prepared.plan = make_plan(builder, {&output, 1}, {.catalogue = &default_catalogue()});
  const auto& nests = prepared.plan.nests;
  prepared.uses_threads =
      std::ranges::any_of(nests, [](const Nest& nest) { return nest.useful_threads > 1; });
  // Only within one nest is each element sure to be read before it is written, and never after.
  for (size_t at = 0; at < inputs.size() && request.elementwise && nests.size() == 1; ++at) {
    prepared.in_place.at(at) = same_layout(*request.inputs[at], *request.out);
  }
  return prepared;
}

Parallel parallel_of(const halcast_context* context) {
  if (context == nullptr || context->threads == 1) return {};
  if (context->parallel_for == nullptr) return thread_pool(context->threads);
  const int threads = context->threads == 0 ? thread_pool().threads : context->threads;
  return {threads, context->parallel_for, context->user};
}

Array copy(std::span<const Array> inputs, const Request& /*request*/) { return inputs[0]; }

[[gnu::noinline]] void run_through_temporary(const halcast_context* context, Request request) {
  const halcast_view* const out = request.out;
  const size_t bytes = element_count(shape_of(*out)) * size_of(dtype_of(*out));
  alignas(kAlignment) std::array<std::byte, kStackTemporary> stack;
  const Buffer pooled = bytes > stack.size() ? allocate(bytes) : nullptr;
  const halcast_view temporary{pooled ? pooled.get() : stack.data(), out->dtype, out->rank,
                               out->shape, nullptr};
  request.out = &temporary;
  run_planned(context, request);
  run_planned(context, {copy, {}, {&request.out, 1}, out});
}

void run_prepared(const halcast_context* context, const Request& request,
                  const Prepared& prepared) {
  if (prepared.out.empty()) return;
  void* const out = request.out->data;
  if (out == nullptr) fail_on_view(request.out, -1);
  std::array<const void*, kMaxArity> inputs{};
  for (size_t at = 0; at < request.inputs.size(); ++at) {
    if (prepared.inputs[at].empty()) continue;
    inputs[at] = request.inputs[at]->data;
    if (inputs[at] == nullptr) fail_on_view(request.inputs[at], static_cast<int>(at));
    if (overlap(inputs[at], prepared.inputs[at], out, prepared.out) &&
        !(inputs[at] == out && prepared.in_place[at])) {
      return run_through_temporary(context, request);
    }
  }
  run(prepared.plan, inputs, {&out, 1}, prepared.uses_threads ? parallel_of(context) : Parallel{});
}

// Null if the plan cannot be kept.
Slot* slot_for(Key key, const Request& request) {
  if (RecentPlans::destroyed) return nullptr;
  thread_local RecentPlans plans;
  if (Slot* const found = plans.find(key)) return found;
  Slot* const slot = plans.evict();
  if (slot != nullptr) {
    slot->prepared = prepare(request);
    slot->key = std::move(key);
  }
  return slot;
}

}  // namespace

void run_planned(const halcast_context* context, const Request& request) {
  Slot* const slot = slot_for(key_of(request), request);
  if (slot == nullptr) return run_prepared(context, request, prepare(request));
  ++slot->runs;
  const std::unique_ptr<Slot, decltype([](Slot* used) { --used->runs; })> in_use(slot);
  run_prepared(context, request, slot->prepared);
}

}  // namespace halcast::api
