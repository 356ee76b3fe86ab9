// Simplifies an ONNX model for any runtime.
#pragma once

#include <string>
#include <string_view>

namespace halcast {

// Takes binary or ONNX text, and returns binary.
std::string optimize(std::string_view model);

}  // namespace halcast
