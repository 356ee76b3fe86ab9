// What Halide 21 cannot express. Each function here returns a *marker*: a pure call that Halide
// vectorises like any other, and that the pass in backend/ then replaces with the real thing.
// Each comment ends with what Halide would need for the marker to go.
#pragma once

#include <Halide.h>

#include <string>
#include <vector>

namespace halcast::gen {

using Halide::Expr;
using Halide::Type;
using Exprs = std::vector<Expr>;

// As static_cast does. Halide's own cast may merge with the next, and so skip a rounding. A float
// that the integer cannot hold gives an unspecified value. Needs: casts that strict_float protects.
Expr convert(Type type, const Expr& a);

// LLVM's intrinsic of that name, such as "fma", whose operands and result have one type. Needs:
// `fma` (pull request 8900), and for the others a way to call an intrinsic on whole vectors.
Expr llvm_intrinsic(const std::string& name, const Exprs& operands);

// AVX-512's "scalef", "getexp" or "getmant". Needs: intrinsics on whole vectors.
Expr avx512_intrinsic(const std::string& name, const Exprs& operands);

// `a < b ? a : b`, and the same with `>`, as x86's one instruction. Needs: intrinsics on whole
// vectors.
Expr first_if_less(const Expr& a, const Expr& b);
Expr first_if_greater(const Expr& a, const Expr& b);

// Between float32 and the bits of a float16, on AVX2 and NEON. Needs: native conversions on
// ARMv8.0, and on x86 ones that LLVM does not merge into float16 arithmetic that the CPU lacks.
Expr widen_float16_natively(const Expr& bits);
Expr narrow_float16_natively(const Expr& x);

// Computes `general` for a vector in which `mask` holds anywhere, and only `special` for the
// others. The two must agree wherever it does not hold. Needs: a select that branches on whole
// vectors.
Expr branch_if_any(const Expr& mask, const Expr& general, const Expr& special);

// `select(mask, rare, usual)`, which skips the work of `rare` unless a lane needs it. Needs: a
// select that branches on whole vectors.
Expr patch_rare_lanes(const Expr& mask, const Expr& usual, const Expr& rare);

// The same, calling libm for just those lanes. `function` is the name for double, such as "sin";
// float32 calls "sinf". Needs: that select, and extern calls that scalarise into a loop.
Expr patch_with_libm(const Expr& mask, const Expr& usual, const std::string& function,
                     const Exprs& arguments);

// The wrapping power of unsigned integers, by squaring for as many bits as the vector's longest
// exponent has. Needs: a reduction domain whose extent depends on data.
Expr power_by_squaring(const Expr& base, const Expr& exponent);

// What a Fault would record, if `faulty` holds.
struct Check {
  Expr faulty;
  int instruction;
  Expr first;
  Expr second;
};

// Gives `value`, and fills in the Fault at `address` if the check fails and it is still empty.
// Needs: a `require` that is vectorised, and works without Halide's runtime.
Expr report_fault(const Expr& value, const Expr& address, const Check& check);

// Given an element of an input, loads the one that lies `offset` (an int64) elements beyond it.
// Nothing checks its bounds. Needs: 64-bit coordinates, and promises of bounds that can be masked.
Expr displaced(const Expr& element, const Expr& offset);

// Gives `value`, and prefetches what `displaced` would load. Needs: Func::prefetch for coordinates
// that depend on data.
Expr with_prefetch(const Expr& value, const Expr& element, const Expr& offset);

}  // namespace halcast::gen
