// Counts: element (column, row) is address + column * column_stride + row * row_stride. The
// executor moves `address` from tile to tile as it does any operand's.
#include "generators/kernels/kernel_generator.hpp"
#include "generators/kernels/kernels.hpp"

namespace halcast::gen {
namespace {

class Count : public KernelGenerator<Count> {
 public:
  Input<int64_t> address{"address"};
  Input<int64_t> row_stride{"row_stride"};
  Input<int64_t> column_stride{"column_stride"};
  Output<Buffer<int64_t, 2>> out{"out"};

  void generate() {
    out(column, row) =
        address + cast<int64_t>(row) * row_stride + cast<int64_t>(column) * column_stride;

    set_layout(out);
    // Nothing is read, so a row can end with a whole vector that repeats some work.
    const int lanes = 4 * lanes_of(8);
    out.specialize(out.dim(0).extent() >= lanes)
        .vectorize(column, lanes, TailStrategy::ShiftInwards);
    out.vectorize(column, lanes_of(8), TailStrategy::GuardWithIf);
  }
};

}  // namespace

ModuleBuilder count() {
  return Count::with([](Count& /*generator*/) {});
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Count, count)
