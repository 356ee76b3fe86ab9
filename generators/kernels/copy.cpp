// Copies rows whose source has a given column stride: dense, one value repeated, every few elements,
// reversed, or anything.
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/short_rows.hpp"

namespace halcast::gen {
namespace {

class Copy : public KernelGenerator<Copy> {
 public:
  GeneratorParam<int> bytes{"bytes", 4};  // Of an element.
  GeneratorParam<int> step{"step", int{kDense}, kAnyStep, kMaxStep};

  void configure() {
    in_ = add_input<Buffer<>>("in", UInt(8 * bytes), step == kUniform ? 1 : 2);
    out_ = add_output<Buffer<>>("out", UInt(8 * bytes), 2);
  }

  void generate() {
    auto& in = *in_;
    Func out = *out_;
    out(column, row) = step == kUniform ? in(row) : in(column, row);

    set_layout(in, step == kAnyStep || step == kUniform ? Expr() : Expr(step));
    set_layout(*out_, step == kAnyStep ? Expr() : 1);

    // Source and target never overlap, so a row can end with a whole vector that repeats some work.
    const Expr columns = out_->dim(0).extent();
    const int lanes = lanes_of(bytes);
    if (step == kAnyStep) {
      out.unroll(column, 4, TailStrategy::GuardWithIf);
    } else {
      specialize_short_rows(out, column, 4 * lanes);
      out.vectorize(column, 4 * lanes, TailStrategy::ShiftInwards);
    }
  }

 private:
  Input<Buffer<>>* in_ = nullptr;
  Output<Buffer<>>* out_ = nullptr;
};

// Element (column, row) is address + column * column_stride + row * row_stride, as an int64.
class Count : public KernelGenerator<Count> {
 public:
  Input<int64_t> address{"address"};
  Input<int64_t> row_stride{"row_stride"};
  Input<int64_t> column_stride{"column_stride"};
  Output<Buffer<int64_t, 2>> out{"out"};

  void generate() {
    out(column, row) = address + cast<int64_t>(row) * row_stride + cast<int64_t>(column) * column_stride;

    set_layout(out);
    const int lanes = 4 * lanes_of(8);
    out.specialize(out.dim(0).extent() >= lanes).vectorize(column, lanes, TailStrategy::ShiftInwards);
    out.vectorize(column, lanes_of(8), TailStrategy::GuardWithIf);
  }
};

}  // namespace

ModuleBuilder copy(int element_size, int step) {
  return Copy::with([=](Copy& generator) {
    generator.bytes.set(element_size);
    generator.step.set(step);
  });
}

ModuleBuilder count() { return Count::with([](Count& /*generator*/) {}); }

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Copy, copy)
HALIDE_REGISTER_GENERATOR(halcast::gen::Count, count)
