// The kernels that move elements without looking at them.
#pragma once

#include "generators/compile.hpp"
#include "generators/control.hpp"
#include "runtime/kernel_key.hpp"

namespace halcast::gen {

// For the kinds from CopyRows on.
void emit_copy(KernelKey key, const KernelArguments& arguments);

// A gather of GatherForm::Rows. Short rows are plain copies, so many of which are in flight at once
// that they need no prefetch; `long_rows` emits the rest.
void emit_row_gather(DType dtype, const KernelArguments& arguments, const Body& long_rows);

}  // namespace halcast::gen
