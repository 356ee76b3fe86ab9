// Elementwise ops that users generate with halcast_add_op. Each library registers its op as the
// program starts, and the planner then treats it as it does a row of the op table.
#pragma once

#include <span>
#include <string_view>

#include "runtime/catalogue.hpp"
#include "runtime/ops.hpp"

namespace halcast {

struct CustomOp : OpInfo {
  std::string_view domain;  // With `op_type`, what ONNX nodes call it.
  std::string_view op_type;
  std::span<const Catalogue* const> catalogues;  // Their keys have kFirstCustomOp for an op.
};

// Sets `custom.op` and returns it. `custom` must last as long as the process. Throws Error if its
// name or its ONNX name is taken, or past the limit of ops.
Op register_op(CustomOp& custom);

// Null if none has been registered so.
const CustomOp* find_custom_op(int op);
const CustomOp* find_custom_op(std::string_view name);
const CustomOp* find_custom_op(std::string_view domain, std::string_view op_type);

}  // namespace halcast
