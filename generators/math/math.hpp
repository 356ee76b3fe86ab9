// Vectorised math on float32 and float64 values, with C's special values and with denormals.
// Errors are within 2.5 ULP in float32 (exp and log: 1) and 4 ULP in float64; erfc's within 4.5.
// Every instruction set that has FMA gives the same bits.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen::math {

Expr exp(const Expr& x);
Expr expm1(const Expr& x);
Expr sigmoid(const Expr& x);
Expr sinh(const Expr& x);
Expr cosh(const Expr& x);
Expr tanh(const Expr& x);
Expr erf(const Expr& x);
Expr erfc(const Expr& x);

Expr log(const Expr& x);
Expr log1p(const Expr& x);
Expr log2(const Expr& x);  // Exact on powers of two.
Expr asinh(const Expr& x);
Expr acosh(const Expr& x);
Expr atanh(const Expr& x);
Expr pow(const Expr& x, const Expr& y);  // Exactly x * x where y is 2.

Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr asin(const Expr& x);
Expr acos(const Expr& x);
Expr atan(const Expr& x);

}  // namespace halcast::gen::math
