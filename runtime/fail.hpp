// Builds messages and throws them.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "halcast/dtype.hpp"
#include "halcast/error.hpp"

namespace halcast {

inline std::string to_text(std::string_view text) { return std::string(text); }
inline std::string to_text(DType dtype) { return std::string(name_of(dtype)); }
std::string to_text(std::integral auto number) { return std::to_string(number); }

// A shape or a list of axes: [2,3].
inline std::string to_text(std::span<const int64_t> numbers) {
  std::string text = "[";
  for (const int64_t number : numbers) text += (text.size() > 1 ? "," : "") + to_text(number);
  return text + "]";
}

// The few types that stand for all of a message's parts, so that messages share their code.
inline const char* as_part(const char* text) { return text; }
inline std::string_view as_part(std::string_view text) { return text; }
inline std::span<const int64_t> as_part(std::span<const int64_t> numbers) { return numbers; }
inline DType as_part(DType dtype) { return dtype; }
auto as_part(std::integral auto number) { return number; }

// Out of line, so that a message costs its user a few bytes of code for each part.
template <typename Part>
[[gnu::noinline]] void append_text(std::string& text, Part part) {
  text += to_text(part);
}

// Joins strings, integers, dtypes and shapes.
template <typename... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (append_text(text, as_part(parts)), ...);
  return text;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail_with(ErrorKind kind, Parts... parts) {
  throw Error(kind, text_of(parts...));
}

template <typename... Parts>
[[noreturn, gnu::always_inline]] inline void fail(ErrorKind kind, const Parts&... parts) {
  fail_with(kind, as_part(parts)...);
}

// Returns work(). If that throws an Error, its message gains the prefix "subject(): ".
template <typename Subject, typename Work>
decltype(auto) with_context(const Subject& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), subject(), ": ", error.what());
  }
}

}  // namespace halcast
