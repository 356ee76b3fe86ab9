// NumPy's .npy format, versions 1 to 3. A bfloat16 is '<V2', as ml_dtypes saves it.
#pragma once

#include <string>
#include <string_view>

#include "cli/held_view.hpp"

namespace halcast::cli {

// Takes any bytes, and throws Error if they are not an array of one of the 13 dtypes. The result
// points into `bytes` and has no owner, unless its byte order had to be changed.
HeldView parse_npy(std::string_view bytes);

// What goes before the tensor's own bytes in a file.
std::string npy_header(const Tensor& tensor);

}  // namespace halcast::cli
