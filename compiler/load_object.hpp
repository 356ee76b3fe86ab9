// Loads a kernel's object file into this process. Halide's own loader first spends a third of a
// second compiling a runtime that no kernel uses, and keeps LLVM's state alive with the code.
#pragma once

#include <string_view>

namespace halcast {

// The address of `symbol`, for the life of the process. The object is trusted. Null if it needs
// more than x86-64's relative references and calls. Throws Error if there is no memory.
void* load_object(std::string_view object, std::string_view symbol);

}  // namespace halcast
