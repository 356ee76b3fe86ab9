// Vectorised math on float32 and float64 values, with C's special values and with denormals.
// Errors are within 2.5 ULP in float32 (exp and log: 1) and 4 ULP in float64; erfc's within 4.5.
// Every instruction set that has FMA gives the same bits.
#pragma once

#include "generators/exact.hpp"

namespace halcast::gen::math {

Value exp(Value x);
Value expm1(Value x);
Value sigmoid(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value erf(Value x);
Value erfc(Value x);

Value log(Value x);
Value log1p(Value x);
Value log2(Value x);  // Exact on powers of two.
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value pow(Value x, Value y);  // Exactly x * x where y is 2.

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);

}  // namespace halcast::gen::math
