// Tensors of other libraries, through DLPack.
#pragma once

#include "python/bindings.hpp"

namespace halcast::python {

inline bool has_dlpack(nb::handle object) { return nb::hasattr(object, "__dlpack__"); }

// Throws Error if the tensor's library forbids writing to it, which DLPack does not always say.
void require_assignable(nb::handle tensor);

// A NumPy array on the same memory. Unlike numpy.from_dlpack, it takes bfloat16.
nb::object from_dlpack(nb::handle object);

}  // namespace halcast::python
