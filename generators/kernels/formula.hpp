// A Program as Halide expressions, and the vectors that suit it.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "generators/kernels/kernel_generator.hpp"
#include "generators/kernels/runs.hpp"
#include "generators/ops/cast.hpp"
#include "runtime/program.hpp"

namespace halcast::gen {

// The program of one op. `uniform` has bit i set where operand i is uniform.
Program program_of(Op op, DType dtype, DType result, unsigned uniform);
// The program that reduces the rows of one input.
Program reduction_of(Op op, DType dtype);

struct Vectors {
  int lanes;    // Of one vector.
  int unroll;   // Vectors in a turn of the main loop.
  bool masked;  // Whether a row's last few columns can be one masked vector.
  bool apart;   // Whether a turn's vectors stay apart. If not, they are one wide vector.

  int width_in(const Run& run) const { return apart ? std::min(lanes, run.lanes) : run.lanes; }
};

// Computes `func` for one turn of a run at a time.
void keep_in_registers(Func func, const Halide::LoopLevel& turn, const Run& run,
                       const Vectors& vectors);

// Funcs of (column, row).
struct Values {
  Func results;  // A Tuple of the outputs, in their stored types.
  // Empty unless there are several outputs. Then each value that two of them need is a Func here,
  // to be computed once. So is each output: all must be known before one overwrites an input.
  std::vector<Func> shared;
};

class Formula {
 public:
  // Adds the program's inputs to a generator that is being configured: `in0`, `in1` and so on, and
  // `fault` if any instruction can report one.
  template <typename Generator>
  void configure(Generator& generator, const Program& program) {
    program_ = program;
    for (const auto [dtype, step] : program.inputs) {
      const std::string name = "in" + std::to_string(inputs_.size());
      inputs_.push_back(generator.template add_input<Buffer<>>(name, stored_type(dtype),
                                                               step == kUniform ? 1 : 2));
    }
    if (can_fault()) fault_ = generator.template add_input<Expr>("fault", Halide::Handle());
  }

  // A new set of Funcs on each call, so that each can have a schedule of its own.
  Values evaluate(const Var& column, const Var& row, const Expr& columns);

  Vectors vectors() const;

 private:
  bool can_fault() const;
  Expr read(const Instruction& instruction, const Var& column, const Var& row, const Expr& columns);

  Program program_;
  std::vector<Halide::GeneratorInput<Buffer<>>*> inputs_;
  Halide::GeneratorInput<Expr>* fault_ = nullptr;
};

}  // namespace halcast::gen
