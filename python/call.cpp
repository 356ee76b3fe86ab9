#include "python/call.hpp"

#include <array>
#include <stdexcept>

#include "runtime/fail.hpp"

namespace halcast::python {
namespace {

using namespace nb::literals;

static_assert(HALCAST_CAST == static_cast<int>(Op::Cast));
static_assert(HALCAST_ERROR_MEMORY - HALCAST_ERROR_INVALID == static_cast<int>(ErrorKind::Memory));

halcast_context shared_context{};  // The GIL guards it.

void set_num_threads(int threads) {
  if (threads < 0) fail(ErrorKind::Invalid, "threads must be 0 or more, but is ", threads);
  shared_context.threads = threads;
}

}  // namespace

const halcast_context& current_context() { return shared_context; }

void check(halcast_status status) {
  if (status == HALCAST_OK) return;
  if (status == HALCAST_ERROR_INTERNAL) throw std::runtime_error(halcast_last_error());
  fail(static_cast<ErrorKind>(status - HALCAST_ERROR_INVALID), halcast_last_error());
}

Result::Result(DType dtype, const Dims& shape, nb::handle out)
    : out_(out), size_(element_count(shape)) {
  if (!out.is_none()) {
    const bool in_place = target_.read_output(out);
    if (target_.view.shape != shape) {
      fail(ErrorKind::Shape, "out has shape ", target_.view.shape, ", but the result has ", shape);
    }
    view_ = c_view(target_.view);
    if (in_place && target_.view.dtype == dtype) return;
  }
  view_ = {.dtype = static_cast<halcast_dtype>(dtype)};
  target_.view.shape = shape;
  view_.rank = static_cast<int32_t>(shape.size());
  view_.shape = target_.view.shape.data();
  fresh_ = new_array(dtype, shape, static_cast<size_t>(size_) * size_of(dtype), view_.data);
}

nb::object Result::finish() {
  if (out_.is_none()) return std::move(fresh_);
  if (fresh_.is_valid()) nb::module_::import_("numpy").attr("copyto")(target_.array, fresh_);
  return nb::borrow(out_);
}

Dims broadcast_shape_of(std::span<const Argument> operands) {
  Dims shape = operands[0].view.shape;
  for (const Argument& operand : operands.subspan(1)) {
    const Dims& other = operand.view.shape;
    if (!other.empty() && other != shape) shape = broadcast_shape(shape, other);
  }
  return shape;
}

nb::object compute(Op op, std::span<const Argument> operands, DType result, nb::handle out) {
  std::array<halcast_view, kMaxArity> views;
  std::array<const halcast_view*, kMaxArity> inputs{};
  for (size_t at = 0; at < operands.size(); ++at) {
    views[at] = c_view(operands[at].view);
    inputs[at] = &views[at];
  }
  return Result(result, broadcast_shape_of(operands), out).fill([&](auto* context, auto* view) {
    return halcast_map(context, static_cast<halcast_op>(op), inputs.data(),
                       static_cast<int>(operands.size()), view);
  });
}

void bind_threads(nb::module_& module) {
  module.def(
      "set_num_threads", set_num_threads, "threads"_a,
      "Sets the most threads that an array function uses; 0, the default, means every core.");
  module.def(
      "get_num_threads", [] { return shared_context.threads; }, "What set_num_threads last set.");
}

}  // namespace halcast::python
