// The execution provider of one session: it claims nodes, and makes a kernel for each group.
#pragma once

#include <set>
#include <string>

#include "ort/api.hpp"
#include "ort/options.hpp"
#include "runtime/plan/options.hpp"

namespace halcast::ort {

class Provider : public OrtEp {
 public:
  explicit Provider(const ProviderOptions& options);

 private:
  PlanOptions options_;
  std::set<std::string> excluded_;
};

}  // namespace halcast::ort
