// Computes any Program that stores its results, from one op to a fused chain.
#include "generators/kernels/formula.hpp"
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/runs.hpp"
#include "generators/ops/cast.hpp"

namespace halcast::gen {
namespace {

class Map : public KernelGenerator<Map> {
 public:
  // These describe a program of one op, unless `program` is set.
  GeneratorParam<Op> op{"op", Op::Add, op_names()};
  GeneratorParam<DType> dtype{"dtype", DType::Float32, dtype_names()};
  GeneratorParam<DType> to{"to", DType::Float32, dtype_names()};  // Of a cast.
  GeneratorParam<unsigned> uniform{"uniform", 0};  // Bit i: operand i has one value for each row.
  Program program;

  void configure() {
    if (program.outputs.empty()) {
      program = program_of(op, dtype, op == Op::Cast ? to : result_dtype(op, dtype), uniform);
    }
    formula_.configure(*this, program);
    std::vector<Type> types;
    for (const Result& result : program.outputs) types.push_back(stored_type(result.dtype));
    out_ = add_output<Buffer<>>("out", types, 2);
  }

  void generate() {
    Func out = *out_;
    Exprs untouched;
    for (const Result& result : program.outputs)
      untouched.push_back(undef(stored_type(result.dtype)));
    out(column, row) = Halide::Tuple(untouched);

    auto bounds = out.output_buffers()[0];
    bounds.dim(0).set_min(0).dim(1).set_min(0);
    const Expr columns = bounds.dim(0).extent();

    // Each run of columns is one update of `out`. They differ only in their schedules.
    const Vectors vectors = formula_.vectors();
    for (const Run& run : runs_of(columns, vectors.lanes, vectors.unroll, vectors.masked)) {
      const Values values = formula_.evaluate(column, row, columns);
      const RDom r(run.first, run.count);
      out(r, row) = values.results(r, row);

      // Only a ragged run needs the predicate: Halide sees that the others are whole turns.
      const RVar turn("turn" + std::to_string(out.num_update_definitions()));
      const RVar lane("lane");
      last_update(out)
          .split(r, turn, lane, run.lanes, TailStrategy::Predicate)
          .vectorize(lane, vectors.width_in(run))
          .unroll(lane)
          .never_partition_all();
      for (const Func& shared : values.shared) keep_in_registers(shared, {out, turn}, run, vectors);
    }
  }

 private:
  Formula formula_;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder map(const Program& program) {
  return Map::with([program](Map& generator) { generator.program = program; });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Map, map)
