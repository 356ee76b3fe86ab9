// The optional module that compiles kernels into the running process.
#include <map>
#include <mutex>

#include "generators/schedule/program_kernel.hpp"
#include "runtime/plan/plan.hpp"

namespace halcast {
namespace {

class InProcessCompiler final : public KernelCompiler {
 public:
  explicit InProcessCompiler(Isa isa) : isa_(isa) {}

  Kernel compile(const Program& program) override {
    const std::scoped_lock lock(mutex_);
    auto known = kernels_.find(program);
    if (known == kernels_.end()) {
      known = kernels_.emplace(program, gen::compile_and_load(program, isa_)).first;
    }
    return known->second.kernel;
  }

 private:
  Isa isa_;
  std::mutex mutex_;
  std::map<Program, gen::LoadedKernel> kernels_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] KernelCompiler* halcast_new_compiler(Isa isa) {
  return new InProcessCompiler(isa);
}

}  // namespace halcast
