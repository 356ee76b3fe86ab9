// Holds the terms of one computation, and makes the arrays that it starts from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "halcast/tensor.hpp"
#include "runtime/terms/array.hpp"
#include "runtime/terms/term.hpp"

namespace halcast {

// What decides the kernels of a term.
struct Need {
  TermKind kind;
  Op op;
  DType op_dtype;
  DType dtype;
};

class Builder {
 public:
  // A *general* builder is for finding the kernels that a computation needs on any input, and not
  // for planning. It knows the value of no array, so that no shortcut hides an op.
  explicit Builder(const Machine& machine, bool general = false)
      : machine_(machine), general_(general) {}
  Builder(const Builder&) = delete;  // Arrays point to it.
  Builder& operator=(const Builder&) = delete;

  // The memory at inputs[slot] of each run. Strides count elements; none means row-major.
  Array input(int slot, DType dtype, Sizes shape, SizeList strides = {});
  Array constant(const Tensor& tensor);
  // A rank-0 constant: `value` under the rules of Cast.
  Array real(double value, DType dtype);
  Array integer(Size value, DType dtype = DType::Int64);
  // A list of int32s or int64s, such as a shape.
  Array integers(SizeList values, DType dtype = DType::Int64);
  // The least and the greatest finite value of an integer or float dtype.
  Array lowest(DType dtype);
  Array highest(DType dtype);
  // 0, 1, ... count-1 as int64, which takes no memory.
  Array iota(Size count);

  // Terms made from now on carry this number, by which a fault or a report names their node.
  void set_label(int32_t label) { label_ = label; }

  // Whether the array depends on the elements of an input, and not just on constants and shapes.
  bool is_fed(const Array& array) const { return term(array.term).fed; }
  // The value of an array whose elements are all one number that is the same in every
  // call, and known without running anything. Integers beyond 2^53 are rounded.
  std::optional<double> uniform_value(const Array& array) const;

  const Machine& machine() const { return machine_; }
  bool is_general() const { return general_; }
  // For an operation whose terms depend on extents: a general builder notes this one in any case.
  void may_need(TermKind kind, Op op, DType dtype, std::optional<DType> result = {}) {
    if (general_) needs_.push_back({kind, op, dtype, result.value_or(dtype)});
  }
  // Of a general builder: one for each term and each call of may_need, in order.
  std::span<const Need> needs() const { return needs_; }

  // For the operations of array.hpp and the planner.
  Array add(Term term, Sizes shape);
  const Term& term(TermId id) const { return terms_[id]; }
  const Tensor& constant_at(int64_t slot) const { return constants_[slot]; }

 private:
  Machine machine_;
  SmallVector<Term, 8> terms_;
  SmallVector<Tensor, 2> constants_;
  std::vector<Need> needs_;
  int32_t label_ = -1;
  bool general_;
};

}  // namespace halcast
