// Follows the arithmetic that a graph does on shapes, without a plan and as Sizes, so that one plan
// serves every shape.
#pragma once

#include <optional>

#include "runtime/terms/array.hpp"

namespace halcast {

// The elements of a small array that a few terms make from constants and extents, if they are all
// integers. None if only a kernel can tell.
std::optional<Sizes> peek_integers(const Array& array);

}  // namespace halcast
