// An op of one's own: it squeezes x into (-cap, cap), and leaves small values nearly as they are.
#include <halcast/op.hpp>

Halide::Expr soft_cap(const Halide::Expr& x, const Halide::Expr& cap) {
  return cap * halcast::gen::math::tanh(x / cap);
}
