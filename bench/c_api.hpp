// Calls the C interface on tensors.
#pragma once

#include "halcast/halcast.h"
#include "halcast/tensor.hpp"
#include "runtime/fail.hpp"

namespace halcast::bench {

inline halcast_view c_view(const Tensor& tensor) {
  return {tensor.data(), static_cast<halcast_dtype>(tensor.dtype()),
          static_cast<int32_t>(tensor.shape().size()), tensor.shape().data(), nullptr};
}

inline void check(halcast_status status) {
  if (status != HALCAST_OK) fail(ErrorKind::Invalid, halcast_last_error());
}

}  // namespace halcast::bench
