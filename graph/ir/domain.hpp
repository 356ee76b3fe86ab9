// The names of operator domains.
#pragma once

#include <string_view>

namespace halcast {

// ONNX's own domain has two spellings; this gives the empty one.
inline std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

}  // namespace halcast
