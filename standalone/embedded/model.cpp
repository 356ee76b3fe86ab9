#include "standalone/embedded/model.hpp"

#include <algorithm>
#include <utility>

#include "graph/steps/executable.hpp"
#include "runtime/api/status.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"
#include "standalone/embedded/image.hpp"

namespace halcast::standalone {
namespace {

// Serves the kernels that were compiled ahead of time.
class Model final : KernelCompiler {
 public:
  explicit Model(Image image)
      : executable(std::move(image.graph), {&default_catalogue(), this}),
        programs_(std::move(image.programs)) {}

  const Executable executable;

 private:
  Kernel compile(const Program& program) override {
    const std::string key = key_of(program);
    const auto found = std::ranges::lower_bound(programs_, key);
    if (found == programs_.end() || *found != key) return nullptr;
    return compiled_kernels(default_catalogue().isa)[found - programs_.begin()];
  }

  std::vector<std::string> programs_;
};

// Never destroyed, since other threads may run while the process exits.
const Executable& executable() {
  static const Model* const model = [] {
    Image image;
    ImageReader reader{halcast_image};
    transfer(reader, image);
    return new Model(std::move(image));
  }();
  return model->executable;
}

// The plan for some inputs, whose outputs' shapes it has reported.
struct PlannedCall {
  PlannedCall(std::span<const Input> inputs, std::span<const Output> outputs,
              const Parallel& parallel = {}) {
    const Ports& ports = executable().ports();
    views.resize(inputs.size());
    for (size_t at = 0; at < inputs.size(); ++at) {
      const auto [data, shape] = inputs[at];
      if (data == nullptr && at >= ports.required()) continue;
      const TensorInfo& info = ports.inputs()[at];
      views[at].data = const_cast<void*>(data);
      views[at].dtype = info.dtype;
      views[at].shape.append(Ints(shape, info.shape->size()));
      call.feed(at, views[at]);
    }
    call.parallel = parallel;
    run.prepare();
    for (size_t at = 0; at < outputs.size(); ++at) report(at, outputs[at]);
  }

  void report(size_t at, const Output& output) const {
    const auto& [dtype, shape, bytes] = run.plan().outputs[at];
    if (shape.size() > output.shape.size()) {
      fail(ErrorKind::Shape, describe(at), ", but its struct holds ", output.shape.size(), " axes");
    }
    output.size = bytes.now() / size_of(dtype);
    output.rank = shape.size();
    std::ranges::copy(now(shape), output.shape.begin());
  }

  std::string describe(size_t at) const {
    return text_of("output \"", executable().ports().outputs()[at].name, "\" is ",
                   run.plan().outputs[at].dtype, run.plan().outputs[at].shape);
  }

  SmallVector<TensorView, 8> views;
  Call call;
  Run run{executable(), call};
};

}  // namespace

int find_shapes(std::span<const Input> inputs, std::span<const Output> outputs) try {
  const PlannedCall planned(inputs, outputs);
  return HALCAST_OK;
} catch (...) {
  return api::report_current_exception();
}

int run_model(std::span<const Input> inputs, std::span<const Output> outputs, int threads) try {
  if (threads < 0) fail(ErrorKind::Invalid, "threads is ", threads, "; give 0 for all cores");
  const PlannedCall planned(inputs, outputs, thread_pool(threads));
  SmallVector<void*, 8> buffers;
  for (const Output& output : outputs) {
    const size_t room = output.data != nullptr ? output.capacity : 0;
    if (room < output.size) {
      fail(ErrorKind::Invalid, planned.describe(buffers.size()), ", but its buffer has room for ",
           room, " elements; set its data and capacity");
    }
    buffers.push_back(output.data);
  }
  planned.run.finish(buffers);
  return HALCAST_OK;
} catch (...) {
  return api::report_current_exception();
}

int refuse_null() { return api::report(HALCAST_ERROR_INVALID, "inputs or outputs is null"); }

const char* last_error() { return api::last_error(); }

}  // namespace halcast::standalone
