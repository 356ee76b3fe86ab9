// Reduces each row of a Program's result to one element, in the order that runtime/kernel.hpp gives.
#include "generators/kernels/formula.hpp"
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/runs.hpp"
#include "generators/ops/arithmetic.hpp"
#include "generators/ops/cast.hpp"

namespace halcast::gen {
namespace {

// x86 takes four steps for an exact maximum of floats, and one for that of integers. So floats are
// reduced as ranks: integers in the same order, with every NaN at the end that wins.
bool uses_ranks(Op op, DType dtype) {
  const bool has_integer_extremes = target_isa() == Isa::Avx512 || (target_isa() != Isa::Neon && size_of(dtype) == 4);
  return is_float(dtype) && !is_ordered(op, dtype) && has_integer_extremes;
}

// From sign and magnitude to two's complement, and back.
Expr mirror_negatives(const Expr& bits) { return bits ^ ((bits >> (bits_in(bits) - 1)) & bits.type().max()); }

// Adding this wraps the NaNs at the losing end round to the other.
Expr rotation(Op op, Type rank) {
  const int64_t nans = (int64_t{1} << (rank.bits() == 64 ? 52 : 23)) - 1;
  return constant(rank, op == Op::Min ? nans : -nans);
}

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
    const Op by = program.reduce.value();
    const DType result = program.outputs[0].dtype;
    const bool ordered = is_ordered(by, result);
    const bool ranked = uses_ranks(by, result);
    const DType working = ranked ? (size_of(result) == 4 ? DType::Int32 : DType::Int64) : result == DType::Bool ? DType::UInt8 : result;
    const Type type = stored_type(working);
    const auto combine = [&](const Expr& a, const Expr& b) { return gen::apply(by, working, working, {a, b}).value; };
    const Vectors vectors = formula_.vectors();
    const int lanes = ordered ? int{kReduceLanes} : vectors.lanes;
    Func out = *out_;

    // Element i of a row joins accumulator i % lanes.
    Func partial("partial");
    partial(column, row) = identity_of(by, type);
    partial.compute_at(out, row).bound(column, 0, lanes).vectorize(column);

    // The upper half of a vector joins the lower, until `wanted` lanes are left.
    const auto fold = [&](Func terms, const Expr& first, int width, int wanted, Halide::LoopLevel at) {
      for (int half = width / 2; half >= wanted; half /= 2) {
        Func folded("folded");
        folded(column, row) = combine(terms(column, row), terms(column + half, row));
        folded.compute_at(at).vectorize(column);
        terms = folded;
      }
      return terms;
    };

    for (const Run& run : runs_of(columns, lanes, vectors.unroll * vectors.lanes / lanes, /*masked=*/true)) {
      std::vector<Func> kept;
      const auto keep = [&](const Expr& value) {
        kept.emplace_back("kept")(column, row) = value;
        return Expr(kept.back()(column, row));
      };
      const Expr value = formula_.evaluate(column, row, columns, keep)[0];
      keep(ranked ? add(mirror_negatives(as_signed(value)), rotation(by, type)) : value);
      Func terms = kept.back();

      const RDom turn(0, (run.count + run.lanes - 1) / run.lanes);
      const Expr at = run.first + turn * run.lanes + column;
      Expr sum = partial(column, row);
      if (run.ragged) {
        const Expr inside = unsafe_promise_clamped(at, run.first, run.first + run.count - 1);
        sum = combine(sum, select(column < run.count, terms(inside, row), identity_of(by, type)));
      } else if (ordered) {
        for (int next = 0; next < run.lanes; next += lanes) sum = combine(sum, terms(at + next, row));
      } else {
        // A turn's vectors are combined first, which leaves one op on the chain from turn to turn.
        sum = combine(sum, fold(terms, 0, run.lanes, lanes, {partial, turn.x})(at, row));
      }
      partial(column, row) = sum;

      partial.update(partial.num_update_definitions() - 1).reorder(column, turn.x).vectorize(column).never_partition_all();
      for (Func& one : kept) {
        one.compute_at(partial, turn.x).bound_storage(column, run.lanes).vectorize(column, vectors.width_in(run), TailStrategy::Predicate);
        if (!run.ragged) one.unroll(column);
      }
    }

    const Func rest = fold(partial, 0, lanes, 1, {out, row});
    const Expr total = rest(0, row);
    out(row) = to_stored(ranked ? mirror_negatives(subtract(total, rotation(by, type))) : result == DType::Bool ? total != 0 : total, result);
    set_layout(*out_, Expr());
  }

 private:
  Formula formula_;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder reduce(const Program& program) {
  return Reduce::with([program](Reduce& generator) { generator.program = program; });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Reduce, reduce)
