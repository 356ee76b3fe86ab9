// Reduces each row of a Program's result to one element, in the order that runtime/kernel.hpp
// gives.
#include "generators/kernels/formula.hpp"
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/runs.hpp"
#include "generators/ops/accumulator.hpp"
#include "generators/ops/cast.hpp"

namespace halcast::gen {
namespace {

class Reduce : public KernelGenerator<Reduce> {
 public:
  // These describe the reduction of one input, unless `program` is set.
  GeneratorParam<Op> op{"op", Op::Add, op_names()};
  GeneratorParam<DType> dtype{"dtype", DType::Float32, dtype_names()};
  Program program;

  Input<int> columns{"columns"};

  void configure() {
    if (program.outputs.empty()) program = reduction_of(op, dtype);
    formula_.configure(*this, program);
    out_ = add_output<Buffer<>>("out", stored_type(program.outputs[0].dtype), 1);
  }

  void generate() {
    const DType result = program.outputs[0].dtype;
    const Accumulator accumulator(program.reduce.value(), result);
    const Vectors vectors = formula_.vectors();
    const int lanes = accumulator.ordered ? int{kReduceLanes} : vectors.lanes;
    Func out = *out_;

    // Element i of a row joins partial result i % lanes. Those stay in one register, or in as few
    // as the fixed order allows.
    Func partial("partial");
    partial(column, row) = accumulator.identity();
    partial.compute_at(out, row).bound(column, 0, lanes).vectorize(column);

    // Where a target has no masks, emulated ones still beat a scalar's trip through `partial`.
    for (const Run& run :
         runs_of(columns, lanes, vectors.unroll * vectors.lanes / lanes, /*masked=*/true)) {
      Func terms("terms");
      terms(column, row) =
          accumulator.from(formula_.evaluate(column, row, columns).results(column, row));

      const RDom turn(0, (run.count + run.lanes - 1) / run.lanes);
      const Expr at = run.first + turn * run.lanes + column;
      Expr sum = partial(column, row);
      if (run.ragged) {
        const Expr inside = unsafe_promise_clamped(at, run.first, run.first + run.count - 1);
        sum = accumulator.join(
            sum, select(column < run.count, terms(inside, row), accumulator.identity()));
      } else if (accumulator.ordered) {
        for (int next = 0; next < run.lanes; next += lanes)
          sum = accumulator.join(sum, terms(at + next, row));
      } else {
        // A turn's vectors are joined first, which leaves one op on the chain from turn to turn.
        sum = accumulator.join(
            sum, fold(accumulator, terms, run.lanes, lanes, {partial, turn.x})(at, row));
      }
      partial(column, row) = sum;

      last_update(partial).reorder(column, turn.x).vectorize(column).never_partition_all();
      keep_in_registers(terms, {partial, turn.x}, run, vectors);
    }

    out(row) = accumulator.to_result(fold(accumulator, partial, lanes, 1, {out, row})(0, row));
    set_layout(*out_, Expr());
  }

 private:
  // The upper half of `width` columns joins the lower, until `wanted` are left.
  Func fold(const Accumulator& accumulator, Func terms, int width, int wanted,
            const Halide::LoopLevel& level) {
    for (int half = width / 2; half >= wanted; half /= 2) {
      Func folded("folded");
      folded(column, row) = accumulator.join(terms(column, row), terms(column + half, row));
      terms = folded.compute_at(level).vectorize(column);
    }
    return terms;
  }

  Formula formula_;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder reduce(const Program& program) {
  return Reduce::with([program](Reduce& generator) { generator.program = program; });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Reduce, reduce)
