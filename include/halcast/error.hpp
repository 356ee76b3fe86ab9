// The one exception that the C++ interfaces throw.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace halcast {

enum class ErrorKind : uint8_t {
  Invalid,      // A malformed model, file or argument.
  Shape,        // Shapes that do not fit the op or each other.
  Type,         // A dtype that the op does not take.
  Value,        // An index out of range, or an integer divided by zero.
  Unsupported,  // An op, dtype or instruction set that this build or this CPU lacks.
  Memory,       // Too large for memory, or past a stated limit.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace halcast
