// The executor: walks a plan's tiles and calls its kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "halcast/error.hpp"
#include "halcast/parallel.hpp"
#include "runtime/run/nest.hpp"

namespace halcast {

// A bad index or divisor, in a term that was made under `label`.
class FaultError : public Error {
 public:
  FaultError(int32_t label, const std::string& message)
      : Error(ErrorKind::Value, message), label_(label) {}

  int32_t label() const { return label_; }

 private:
  int32_t label_;
};

// Called on the caller's thread every few milliseconds of a long run, which it ends by throwing.
using Poll = void (*)();

// `inputs` go by slot. Outputs overlap neither an input nor each other. Throws FaultError.
void run(const Plan& plan, std::span<const void* const> inputs, std::span<void* const> outputs,
         const Parallel& parallel = {}, Poll poll = nullptr);

}  // namespace halcast
