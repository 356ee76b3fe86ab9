// Quotients and remainders. No CPU here divides vectors of integers, or has a vector fmod.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen {

struct Division {
  Value quotient;
  Value remainder;
};

// Toward zero, as in C, but the lowest integer over -1 wraps. A zero divisor acts as 1.
Division divide_integers(Value a, Value b);

// As C's fmod.
Value float_remainder(Value a, Value b);

// Toward minus infinity, for integers and floats, as NumPy's divmod.
Division divide_flooring(Value a, Value b);

}  // namespace halcast::gen
