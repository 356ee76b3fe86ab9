// Quotients and remainders. No CPU here divides vectors of integers, or has a vector fmod.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen {

struct Division {
  Expr quotient;
  Expr remainder;
};

// Toward zero, as in C, but the lowest integer over -1 wraps. A zero divisor acts as 1.
// A `uniform` divisor is the same along a row, so it is worth preparing.
Division divide_integers(const Expr& a, const Expr& b, bool uniform);

// As C's fmod.
Expr float_remainder(const Expr& a, const Expr& b);

// Toward minus infinity, for integers and floats, as NumPy's divmod.
Division divide_flooring(const Expr& a, const Expr& b, bool uniform);

}  // namespace halcast::gen
