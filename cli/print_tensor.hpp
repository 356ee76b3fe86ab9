// Shows tensors to people.
#pragma once

#include <string_view>

#include "halcast/tensor.hpp"

namespace halcast::cli {

// A heading, then a line for each row of the last axis. The middle of a large tensor is left out.
void print_tensor(std::string_view name, const Tensor& tensor);

}  // namespace halcast::cli
