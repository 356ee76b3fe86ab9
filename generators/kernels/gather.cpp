// Reads a table at offsets that Op::Index has checked: element (column, row) of the result lies
// that many elements beyond the same element of `table`.
#include "generators/kernels/gathered_rows.hpp"
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/runs.hpp"
#include "generators/kernels/short_rows.hpp"

namespace halcast::gen {
namespace {

class Gather : public KernelGenerator<Gather> {
 public:
  GeneratorParam<int> bytes{"bytes", 4};  // Of an element.
  GeneratorParam<GatherForm> form{
      "form",
      GatherForm::Rows,
      {{"rows", GatherForm::Rows}, {"elements", GatherForm::Elements}, {"any", GatherForm::Any}}};

  void configure() {
    table_ = add_input<Buffer<>>("table", element_type(bytes), 2);
    offsets_ = add_input<Buffer<>>("offsets", Int(64), form == GatherForm::Rows ? 1 : 2);
    out_ = add_output<Buffer<>>("out", element_type(bytes), 2);
  }

  void generate() {
    auto& table = *table_;
    auto& offsets = *offsets_;
    Func out = *out_;
    set_layout(*out_);

    if (form == GatherForm::Rows) {
      // So many short rows are in flight at once that they need no prefetch.
      const Expr columns = out_->dim(0).extent();
      const int short_row = 2 * static_cast<int>(kLineBytes) / bytes;
      out(column, row) =
          select(columns > short_row, gathered_ahead(table, offsets, column, row, columns),
                 displaced(table(column, row), offsets(row)));

      set_layout(table);
      set_layout(offsets, Expr());
      // As a copy does, a long row ends by repeating some of the turn before.
      out.specialize(columns > short_row).vectorize(column, short_row, TailStrategy::ShiftInwards);
      specialize_short_rows(out, column, short_row);
    } else {
      set_layout(table, form == GatherForm::Elements ? 0 : Expr());
      set_layout(offsets);
      // No column is repeated, since `out` may overwrite `offsets`.
      out(column, row) = undef(element_type(bytes));
      for (const Run& run : runs_of(out_->dim(0).extent(), 8, 1, /*masked=*/false)) {
        Func fetched("fetched");
        fetched(column, row) = displaced(table(column, row), offsets(column, row));
        const RDom r(run.first, run.count);
        out(r, row) = fetched(r, row);

        // Scalar loads are as fast as x86's gathers. Eight fill a vector, which saves stores.
        const RVar turn("turn" + std::to_string(run.lanes));
        const RVar lane("lane");
        Halide::Stage stage =
            last_update(out).split(r, turn, lane, run.lanes, TailStrategy::Predicate);
        if (run.lanes == 8) {
          stage.vectorize(lane);
          fetched.compute_at(out, turn).unroll(column);
        } else if (run.lanes > 1) {
          stage.unroll(lane);
        }
      }
    }
  }

 private:
  Input<Buffer<>>* table_ = nullptr;
  Input<Buffer<>>* offsets_ = nullptr;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder gather(int element_size, GatherForm form) {
  return Gather::with([=](Gather& generator) {
    generator.bytes.set(element_size);
    generator.form.set(form);
  });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Gather, gather)
