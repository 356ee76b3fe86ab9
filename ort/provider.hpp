// The execution provider of one session: it claims nodes, and makes a kernel for each group.
#pragma once

#include "ort/api.hpp"
#include "runtime/plan/plan.hpp"

namespace halcast::ort {

class Provider : public OrtEp {
 public:
  // Throws Error for a bad option.
  explicit Provider(Ort::ConstSessionOptions session);

 private:
  PlanOptions options_;
};

}  // namespace halcast::ort
