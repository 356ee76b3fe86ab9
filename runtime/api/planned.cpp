#include "runtime/api/planned.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"
#include "runtime/plan/plan_cache.hpp"
#include "runtime/run/run.hpp"
#include "runtime/terms/builder.hpp"

namespace halcast::api {
namespace {

constexpr size_t kCachedPlans = 32;
constexpr size_t kStackTemporary = 4096;

// What a plan's extras say of the output, and then of each input.
struct Placement {
  static constexpr size_t kExtras = 3;

  Placement(const CachedPlan& plan, size_t view)
      : reach{plan.extras[kExtras * view].now(), plan.extras[kExtras * view + 1].now()},
        in_place(plan.extras[kExtras * view + 2].now() != 0) {}

  Reach reach;
  bool in_place;  // Whether the input may start where the output does.
};

PlanKey key_of(const Request& request) {
  PlanKey call;
  call.key.push_back(reinterpret_cast<int64_t>(request.formula));
  call.key.push_back(std::ssize(request.parameters));
  call.key.append(request.parameters);
  const auto add = [&](const halcast_view* view, int input) {
    if (!is_readable(view)) fail_on_view(view, input);
    call.add(dtype_of(*view), shape_of(*view), strides_of(*view));
  };
  for (int at = 0; at < std::ssize(request.inputs); ++at) add(request.inputs[at], at);
  add(request.out, -1);
  return call;
}

Array fit_to_output(const Array& result, const TracedView& out, bool elementwise) {
  if (result.dtype != out.dtype) {
    fail(ErrorKind::Type, "the output is ", out.dtype, " but must be ", result.dtype);
  }
  Array fitted = elementwise ? expand(result, out.shape) : result;
  if (fitted.shape != out.shape) {
    fail(ErrorKind::Shape, "the output has shape ", out.shape, " but the result has ",
         result.shape);
  }
  return fitted;
}

// Each check here leaves its guards, so a call that the plan serves needs none.
[[gnu::noinline]] std::unique_ptr<CachedPlan> make(const PlanKey& call, const Request& request) {
  const PlanOptions options;
  Tape tape;
  Builder builder(options.machine);
  SmallVector<TracedView, kMaxArity> views;
  SmallVector<Array, kMaxArity> inputs;
  for (const halcast_view* input : request.inputs) {
    const TracedView& view = views.emplace_back(tape, *input);
    inputs.push_back(
        builder.input(static_cast<int>(inputs.size()), view.dtype, view.shape, view.strides));
  }
  const TracedView out(tape, *request.out);
  const PlanOutput output{
      fit_to_output(rounded(request.formula(inputs, request)), out, request.elementwise),
      out.strides};
  if (out.end != 0) require_distinct_elements(out);

  SmallVector<Size, 4 * Placement::kExtras> extras{out.begin, out.end, 0};
  for (const TracedView& view : views) {
    extras.append({{view.begin, view.end, request.elementwise && same_layout(view, out)}});
  }
  return std::make_unique<CachedPlan>(call, std::move(tape), builder, std::span(&output, 1),
                                      options, extras);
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

void run_plan(const halcast_context* context, const Request& request, const CachedPlan& cached) {
  const Reach written = Placement(cached, 0).reach;
  if (written.empty()) return;
  void* const out = request.out->data;
  if (out == nullptr) fail_on_view(request.out, -1);
  std::array<const void*, kMaxArity> inputs{};
  for (size_t at = 0; at < request.inputs.size(); ++at) {
    const auto [reach, in_place] = Placement(cached, at + 1);
    if (reach.empty()) continue;
    inputs[at] = request.inputs[at]->data;
    if (inputs[at] == nullptr) fail_on_view(request.inputs[at], static_cast<int>(at));
    // Only within one nest is each element sure to be read before it is written, and never after.
    if (overlap(inputs[at], reach, out, written) &&
        !(inputs[at] == out && in_place && cached.plan.nests.size() == 1)) {
      return run_through_temporary(context, request);
    }
  }
  const bool is_long = cached.work > cost::kShare;
  run(cached.plan, inputs, {&out, 1}, is_long ? parallel_of(context) : Parallel{});
}

// Each thread has its own plans, and so needs no lock.
struct ThreadPlans : PlanCache {
  ThreadPlans() : PlanCache(kCachedPlans) {}
  ~ThreadPlans() { destroyed = true; }

  static inline thread_local bool destroyed = false;  // Exit handlers may make calls after that.
};

}  // namespace

void run_planned(const halcast_context* context, const Request& request) {
  const PlanKey call = key_of(request);
  if (ThreadPlans::destroyed) return run_plan(context, request, *make(call, request));
  thread_local ThreadPlans plans;
  PlanLease plan = plans.find(call);
  if (!plan) plan = plans.insert(make(call, request));
  run_plan(context, request, *plan);
}

}  // namespace halcast::api
