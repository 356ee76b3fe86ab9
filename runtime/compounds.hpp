// Compounds: short float32 formulas that have a prebuilt kernel. One saves the trips through
// scratch between its ops, and rounds after each of them as separate kernels would.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/ops.hpp"

namespace halcast {

// A formula in prefix order. Each leaf is an input of the kernel.
struct Compound {
  enum class Kind : uint8_t { Dense, Uniform, Map, Reduce };
  struct Token {
    Kind kind = Kind::Dense;
    Op op = Op::Add;
    DType dtype = DType::Float32;  // The T of the op's signature.
  };

  std::array<Token, 10> all = {};
  uint8_t size = 0;

  constexpr std::span<const Token> tokens() const { return {all.data(), size}; }

  // Words are the names of ops, "sum" for that of a row, "first" for the least of its int32
  // positions, "v" for a dense input, "s" for a uniform one, and "_" for `inner`.
  constexpr void append(std::string_view text, std::string_view inner = {}) {
    while (!text.empty()) {
      const std::string_view word = text.substr(0, text.find_first_of("(), "));
      text.remove_prefix(std::max<size_t>(word.size(), 1));
      if (word == "_") {
        append(inner);
      } else if (word == "v" || word == "s") {
        all.at(size++) = {word == "v" ? Kind::Dense : Kind::Uniform};
      } else if (word == "sum") {
        all.at(size++) = {Kind::Reduce, Op::Add};
      } else if (word == "first") {
        all.at(size++) = {Kind::Reduce, Op::Min, DType::Int32};
      } else if (!word.empty()) {
        const OpInfo& info = *std::ranges::find(kOps, word, &OpInfo::name);
        const bool is_logical = !contains(info.dtypes, DType::Float32);
        all.at(size++) = {Kind::Map, info.op, is_logical ? DType::Bool : DType::Float32};
      }
    }
  }
};

// The first that fits is taken. Sums and products match with their operands either way round.
inline constexpr auto kCompounds = [] {
  constexpr auto kIdioms = std::to_array<std::string_view>({
      "add(multiply(multiply(v, s), v), v)",
      "add(multiply(multiply(v, v), s), s)",
      "add(multiply(subtract(v, s), s), s)",
      "add(multiply(v, s), multiply(v, s))",
      "add(multiply(v, v), multiply(v, v))",
      "subtract(multiply(v, v), multiply(v, v))",
      "divide(v, add(sqrt(v), s))",
      "minimum(maximum(v, s), s)",
      "rint(divide(v, s))",
      "exp(multiply(v, s))",
      "exp(subtract(v, s))",
      "erf(divide(v, s))",
      "multiply(erfc(multiply(v, s)), multiply(v, s))",
      "multiply(multiply(sigmoid(v), v), v)",
      "multiply(sigmoid(multiply(v, v)), v)",
      "multiply(sigmoid(v), v)",
      "where(isnan(v), s, v)",
      "where(less(v, s), multiply(v, s), v)",
      "where(less(v, s), v, v)",
      "where(bitwise_or(equal(v, s), isnan(v)), v, s)",
      "where(bitwise_or(equal(v, v), isnan(v)), s, s)",
      "first(where(bitwise_or(equal(v, s), isnan(v)), v, s))",
      "sum(exp(subtract(v, s)))",
      "sum(multiply(v, v))",
      "sum(where(less(v, s), v, s))",
  });
  constexpr auto kOuter = std::to_array<std::string_view>(
      {"add(_, v)", "add(_, s)", "multiply(_, v)", "multiply(_, s)", "subtract(_, v)",
       "subtract(_, s)", "subtract(v, _)", "maximum(_, s)"});
  constexpr auto kInner =
      std::to_array<std::string_view>({"add(v, v)", "add(v, s)", "multiply(v, v)", "multiply(v, s)",
                                       "subtract(v, v)", "subtract(v, s)"});
  std::array<Compound, kIdioms.size() + kOuter.size() * kInner.size()> compounds;
  auto* next = compounds.data();
  for (const std::string_view idiom : kIdioms) next++->append(idiom);
  for (const std::string_view outer : kOuter) {
    for (const std::string_view inner : kInner) next++->append(outer, inner);
  }
  return compounds;
}();

}  // namespace halcast
