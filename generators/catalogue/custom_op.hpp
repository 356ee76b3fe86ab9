// The body of the program that halcast_add_op builds around a user's function.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "generators/markers.hpp"

namespace halcast::gen {

// `arguments` are FOLDER NAME DOMAIN OP_TYPE ISAS DTYPES. Writes the op's kernels, the source that
// registers them and a C header into the folder. Returns the program's exit status.
int generate_op(const std::vector<std::string>& arguments, int arity,
                const std::function<Expr(const Exprs&)>& expression);

template <typename... Operands>
int generate_op(const std::vector<std::string>& arguments, Expr (*function)(Operands...)) {
  static_assert(sizeof...(Operands) >= 1 && sizeof...(Operands) <= 3 &&
                    (std::is_same_v<std::decay_t<Operands>, Expr> && ...),
                "An op is a function from one, two or three Halide::Exprs to a Halide::Expr");
  return generate_op(arguments, sizeof...(Operands), [=](const Exprs& operands) {
    return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      return function(operands[kAt]...);
    }(std::index_sequence_for<Operands...>());
  });
}

}  // namespace halcast::gen
