// A plan: kernel calls with every extent and stride fixed, ready to run on any data of its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "halcast/error.hpp"
#include "halcast/parallel.hpp"
#include "halcast/tensor.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/program.hpp"
#include "runtime/run/nest.hpp"
#include "runtime/terms/array.hpp"

namespace halcast {

// A source of kernels for whole chains of ops.
class KernelCompiler {
 public:
  virtual ~KernelCompiler() = default;
  // Null if there is none to be had. A kernel stays valid for the life of the process.
  virtual Kernel compile(const Program& program) = 0;
};

struct PlanOptions {
  const Catalogue* catalogue = nullptr;  // Required.
  KernelCompiler* compiler = nullptr;
  bool fuse = true;  // Off, every term goes through memory: the reference for tests.
  // Data of this size cannot be counted on to stay in the last cache.
  int32_t cache_bytes = 16 << 20;
};

struct PlanOutput {
  Array array;
  Dims strides = {};  // Of the memory that it is written to; none means row-major.
};

// Immutable, independent of its Builder, and safe to run from many threads at once.
struct Plan {
  SmallVector<Nest, 2> nests;  // In the order that they run.
  SmallVector<int64_t, 8> literals;
  SmallVector<std::shared_ptr<void>, 2> constants;  // Keeps their addresses valid.
  size_t workspace_bytes = 0;                       // What a run allocates besides its outputs.
};

// Takes time in step with the terms that the outputs depend on, however many the Builder holds.
Plan make_plan(const Builder& builder, std::span<const PlanOutput> outputs,
               const PlanOptions& options);

// A bad index or divisor, in a term that was made under `label`.
class FaultError : public Error {
 public:
  FaultError(int32_t label, const std::string& message)
      : Error(ErrorKind::Value, message), label_(label) {}

  int32_t label() const { return label_; }

 private:
  int32_t label_;
};

// `inputs` go by slot. Outputs overlap neither an input nor each other. Throws FaultError.
void run(const Plan& plan, std::span<const void* const> inputs, std::span<void* const> outputs,
         const Parallel& parallel = {});

}  // namespace halcast
