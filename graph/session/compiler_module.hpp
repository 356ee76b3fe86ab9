// Loads the optional module in compiler/, the only part of a running program that uses Halide.
#pragma once

namespace halcast {

// The address of an extern "C" function of the module, which stays loaded. If the module or Halide
// is missing or of another version, throws an Error that says how to get them.
// Both sides are of one version, so C++ types and exceptions may cross.
void* find_in_compiler_module(const char* symbol);

// Such as compiler_function<decltype(halcast_compile_kernel)>("halcast_compile_kernel").
template <typename Function>
Function* compiler_function(const char* symbol) {
  return reinterpret_cast<Function*>(find_in_compiler_module(symbol));
}

}  // namespace halcast
