// The provider's options.
#pragma once

#include <set>
#include <string>

#include "ort/api.hpp"

namespace halcast::ort {

struct ProviderOptions {
  bool compile = false;
  std::set<std::string> excluded;  // Op types that stay with the CPU provider.
};

// Throws Error for an unknown option or a bad value.
ProviderOptions read_options(Ort::ConstSessionOptions session);

}  // namespace halcast::ort
