// Copies elements from a source to a target that does not overlap it.
#include "generators/kernels/kernels.hpp"
#include "generators/kernels/short_rows.hpp"

namespace halcast::gen {
namespace {

class Copy : public KernelGenerator<Copy> {
 public:
  GeneratorParam<int> bytes{"bytes", 4};  // Of an element.
  GeneratorParam<CopyForm> form{
      "form",
      CopyForm::Rows,
      {{"rows", CopyForm::Rows}, {"fill", CopyForm::Fill}, {"any", CopyForm::Any}}};

  void configure() {
    in_ = add_input<Buffer<>>("in", element_type(bytes), form == CopyForm::Fill ? 1 : 2);
    out_ = add_output<Buffer<>>("out", element_type(bytes), 2);
  }

  void generate() {
    auto& in = *in_;
    Func out = *out_;
    out(column, row) = form == CopyForm::Fill ? in(row) : in(column, row);

    set_layout(in, form == CopyForm::Rows ? 1 : Expr());
    set_layout(*out_, form == CopyForm::Any ? Expr() : 1);
    if (form == CopyForm::Any) {
      // Each element is a move of its own. Four of them pay for the loop.
      out.unroll(column, 4, TailStrategy::GuardWithIf);
    } else {
      // Four registers a turn pay for the loop. The last turn repeats some of the one before it,
      // which is quicker than a mask and works on every target.
      const int lanes = 4 * lanes_of(bytes);
      specialize_short_rows(out, column, lanes);
      out.vectorize(column, lanes, TailStrategy::ShiftInwards);
    }
  }

 private:
  Input<Buffer<>>* in_ = nullptr;
  Output<Buffer<>>* out_ = nullptr;
};

}  // namespace

ModuleBuilder copy(int element_size, CopyForm form) {
  return Copy::with([=](Copy& generator) {
    generator.bytes.set(element_size);
    generator.form.set(form);
  });
}

}  // namespace halcast::gen

HALIDE_REGISTER_GENERATOR(halcast::gen::Copy, copy)
