// Reads a table at offsets that Op::Index has checked.
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/short_rows.hpp"
#include "generators/kernels/table.hpp"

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
    table_ = add_input<Buffer<>>("table", UInt(8 * bytes), 3);
    offsets_ = add_input<Buffer<>>("offsets", Int(64), form == GatherForm::Rows ? 1 : 2);
    out_ = add_output<Buffer<>>("out", UInt(8 * bytes), 2);
  }

  void generate() {
    auto& offsets = *offsets_;
    Func out = *out_;
    const bool rows = form == GatherForm::Rows;
    const Expr columns = out_->dim(0).extent();
    const int short_row = 2 * static_cast<int>(kLineBytes) / bytes;
    if (rows) {
      // So many short rows are in flight at once that they need no prefetch.
      out(column, row) =
          select(columns > short_row, gathered_ahead(*table_, offsets, column, row, columns),
                 gathered(*table_, column, row, offsets(row)));
    } else {
      out(column, row) = gathered(*table_, column, row, offsets(column, row));
    }

    set_layout(*table_, rows ? 1 : form == GatherForm::Elements ? 0 : Expr());
    set_layout(offsets, rows ? Expr() : 1);
    set_layout(*out_);

    if (rows) {
      out.specialize(columns > short_row).vectorize(column, short_row, TailStrategy::ShiftInwards);
      specialize_short_rows(out, column, short_row);
    } else {
      // Each element has an address of its own, and scalar loads are as fast as x86's gathers.
      out.unroll(column, 8, TailStrategy::GuardWithIf);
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
