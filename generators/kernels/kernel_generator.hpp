// What all of halcast's generators share.
#pragma once

#include <Halide.h>

#include <map>
#include <string>
#include <vector>

#include "generators/backend/lowering.hpp"
#include "generators/compile.hpp"
#include "generators/exact.hpp"
#include "runtime/fail.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

using Halide::Buffer;
using Halide::Func;
using Halide::RDom;
using Halide::RVar;
using Halide::TailStrategy;
using Halide::Var;

// The values of a GeneratorParam that names a row of a table, such as kOps.
template <typename Row, size_t kSize, typename Enum>
std::map<std::string, Enum> names_in(const std::array<Row, kSize>& table, Enum Row::* value) {
  std::map<std::string, Enum> names;
  for (const Row& row : table) names.emplace(row.name, row.*value);
  return names;
}
inline auto op_names() { return names_in(kOps, &OpInfo::op); }
inline auto dtype_names() { return names_in(kDTypes, &DTypeInfo::dtype); }

// Every buffer starts at 0. Its first dimension has this stride, or any if `step` is undefined.
void set_layout(auto& buffer, const Expr& step = 1) {
  buffer.dim(0).set_stride(step);
  for (int at = 0; at < buffer.dimensions(); ++at) buffer.dim(at).set_min(0);
}

// For kernels that move elements without looking at them.
inline Type element_type(int bytes) {
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)
    fail(ErrorKind::Invalid, "bytes is ", bytes, " but must be 1, 2, 4 or 8");
  return Halide::UInt(8 * bytes);
}

inline Halide::Stage last_update(Func func) {
  return func.update(func.num_update_definitions() - 1);
}

// The elements in a register.
inline int lanes_of(int element_size) { return register_bytes() / element_size; }

template <typename Derived>
class KernelGenerator : public Halide::Generator<Derived> {
 public:
  // Runs the generator once `prepare` has set its parameters.
  static ModuleBuilder with(auto prepare) {
    return [prepare](const Halide::GeneratorContext& context) {
      const auto generator = Derived::create(context);
      prepare(*generator);
      return generator->build_module("kernel");
    };
  }

  // Exact results are not optional, whatever the target string says.
  void init_from_context(const Halide::GeneratorContext& context) override {
    Halide::Target target = context.target();
    target.set_feature(Halide::Target::StrictFloat);
    Halide::Generator<Derived>::init_from_context(context.with_target(target));
  }

  Halide::Pipeline build_pipeline() override {
    const TargetScope scope(this->get_target());
    Halide::Pipeline pipeline = Halide::Generator<Derived>::build_pipeline();
    expand_markers_in(pipeline, this->get_target());
    return pipeline;
  }

 protected:
  Var column{"column"};
  Var row{"row"};
};

}  // namespace halcast::gen
