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
    for (const Result& result : program.outputs) untouched.push_back(undef(stored_type(result.dtype)));
    out(column, row) = Halide::Tuple(untouched);
    const Expr columns = out.output_buffers()[0].dim(0).extent();

    const Vectors vectors = formula_.vectors();
    for (const Run& run : runs_of(columns, vectors.lanes, vectors.unroll, vectors.masked)) {
      // The algorithm: each run of columns is one update of `out`, with the same values.
      std::vector<Func> kept;
      Func values("values");
      values(column, row) = Halide::Tuple(formula_.evaluate(column, row, columns, [&](const Expr& value) {
        kept.emplace_back("kept")(column, row) = value;
        return kept.back()(column, row);
      }));
      const RDom r(run.first, run.count);
      out(r, row) = values(r, row);

      // The schedule.
      const RVar turn("turn" + std::to_string(out.num_update_definitions()));
      const RVar lane("lane");
      Halide::Stage stage = out.update(out.num_update_definitions() - 1);
      stage.split(r, turn, lane, run.lanes, TailStrategy::Predicate).vectorize(lane, vectors.width_in(run)).unroll(lane).never_partition_all();
      for (Func& value : kept) {
        value.compute_at(out, turn).bound_storage(column, run.lanes).vectorize(column, run.lanes, TailStrategy::Predicate);
      }
    }
    out.output_buffers()[0].dim(0).set_min(0).dim(1).set_min(0);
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
