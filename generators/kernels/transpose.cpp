// Copies from a source whose columns are dense to a target whose rows are.
#include "generators/kernels/kernel_generator.hpp"
#include "generators/kernels/kernels.hpp"

namespace halcast::gen {
namespace {

void set_transposed_layout(auto& in) {
  set_layout(in, Expr());
  in.dim(1).set_stride(1);
}

// Halide's checks of bounds would count the blocks that do not fit, although those never run.
Expr inside(const Expr& place, const Expr& extent) {
  return unsafe_promise_clamped(place, 0, extent - 1);
}

// For a few columns, and a target with no gaps.
class Interleave : public KernelGenerator<Interleave> {
 public:
  GeneratorParam<int> bytes{"bytes", 4};  // Of an element.
  GeneratorParam<int> columns{"columns", 3, 2, kMaxInterleaved};

  void configure() {
    in_ = add_input<Buffer<>>("in", element_type(bytes), 2);
    out_ = add_output<Buffer<>>("out", element_type(bytes), 2);
  }

  void generate() {
    Func out = *out_;
    out(column, row) = (*in_)(column, row);

    set_transposed_layout(*in_);
    set_layout(*out_);
    out_->dim(0).set_extent(columns).dim(1).set_stride(columns);

    // Vectors run down the columns. Halide merges their strided stores into dense ones.
    const int lanes = lanes_of(bytes);
    out.unroll(column);
    for (const int rows : {2 * lanes, lanes}) {
      if (rows > lanes && columns > 2) continue;  // Two columns alone do not pay for the loop.
      out.specialize(out_->dim(1).extent() >= rows)
          .vectorize(row, rows, TailStrategy::ShiftInwards)
          .never_partition_all();
    }
  }

 private:
  Input<Buffer<>>* in_ = nullptr;
  Output<Buffer<>>* out_ = nullptr;
};

class Transpose : public KernelGenerator<Transpose> {
 public:
  GeneratorParam<int> bytes{"bytes", 4};  // Of an element.

  void configure() {
    in_ = add_input<Buffer<>>("in", element_type(bytes), 2);
    out_ = add_output<Buffer<>>("out", element_type(bytes), 2);
  }

  void generate() {
    Func out = *out_;
    out(column, row) = undef(element_type(bytes));
    set_transposed_layout(*in_);
    set_layout(*out_);

    // Only AVX-512 zips across 16-byte groups in one instruction. Elsewhere a register holds rows
    // of several 16-byte squares, unless those would be too small to pay for their addresses.
    const int lanes = lanes_of(bytes);
    int side = (target_isa() == Isa::Avx512 && bytes >= 4) || bytes == 8 ? lanes : 16 / bytes;
    int width = lanes;

    // The largest block that fits does all the work.
    Expr done = constant(Halide::Bool(), 0);
    while (true) {
      const Expr fits = out_->dim(0).extent() >= width && out_->dim(1).extent() >= side;
      transpose_by_blocks(fits && !done, width, side);
      if (width == 1) break;
      done = done || fits;
      // The next block is the next smaller square, except that 16 x 16 floats on AVX-512 first
      // shrink to 16 x 8: a matrix of 8 long rows still fills its registers so.
      const bool stays_wide = side == lanes && side * bytes == 64;
      side = width > side ? side : side / 2;
      width = stays_wide ? width : side;
    }
  }

 private:
  // A block is `width / side` squares, side by side. The last in each direction overlaps the one
  // before it.
  void transpose_by_blocks(const Expr& chosen, int width, int side) {
    const Expr columns = out_->dim(0).extent();
    const Expr rows = out_->dim(1).extent();
    const Var lane("lane");
    const Var vector("vector");
    const Expr within = lane % side;

    // Each vector starts as a column of each square.
    std::vector<Func> rounds = {Func("loaded")};
    rounds[0](lane, vector, column, row) =
        (*in_)(inside(column + lane / side * side + vector, columns), inside(row + within, rows));

    // A perfect shuffle moves one bit from an element's vector number into its lane number.
    for (int bit = 1; bit < side; bit *= 2) {
      const Func last = rounds.back();
      const Expr source = lane / side * side + within / 2 + vector % 2 * (side / 2);
      rounds.emplace_back("zipped")(lane, vector, column, row) =
          select(lane % 2 == 0, last(source, vector / 2, column, row),
                 last(source, vector / 2 + side / 2, column, row));
    }

    const RDom r(0, width, 0, side, 0, (columns - 1) / width + 1, 0,
                 select(chosen, (rows - 1) / side + 1, 0));
    const Expr left = min(r.z * width, columns - width);
    const Expr top = min(r.w * side, rows - side);
    Func out = *out_;
    out(inside(left + r.x, columns), inside(top + r.y, rows)) = rounds.back()(r.x, r.y, left, top);

    // No two lanes write one element, and no round leaves its registers.
    last_update(out).allow_race_conditions().vectorize(r.x).unroll(r.y);
    for (Func& round : rounds) {
      round.compute_at(out, r.z).bound(lane, 0, width).bound(vector, 0, side).unroll(vector);
    }
    rounds[0].vectorize(lane, side).unroll(lane);
    for (size_t at = 1; at < rounds.size(); ++at) rounds[at].vectorize(lane);
  }

  Input<Buffer<>>* in_ = nullptr;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder interleave(int element_size, int columns) {
  return Interleave::with([=](Interleave& generator) {
    generator.bytes.set(element_size);
    generator.columns.set(columns);
  });
}

ModuleBuilder transpose(int element_size) {
  return Transpose::with([=](Transpose& generator) { generator.bytes.set(element_size); });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Interleave, interleave)
HALIDE_REGISTER_GENERATOR(halcast::gen::Transpose, transpose)
