#include "runtime/terms/builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/terms/strided.hpp"

namespace halcast {
namespace {

constexpr int32_t kMaxWork = 1 << 20;

Array literal(Builder& builder, DType dtype, Size bits, Sizes shape = {}) {
  return builder.add({.kind = TermKind::Literal, .dtype = dtype, .size = 1, .bits = bits},
                     std::move(shape));
}

bool any_varies(SizeList sizes) { return std::ranges::any_of(sizes, &Size::varies); }

uint64_t highest_bits(DType dtype) {
  switch (dtype) {
    case DType::Float16: return 0x7BFF;
    case DType::BFloat16: return 0x7F7F;
    case DType::Float32: return 0x7F7F'FFFF;
    case DType::Float64: return 0x7FEF'FFFF'FFFF'FFFF;
    default: return UINT64_MAX >> (64 - 8 * size_of(dtype) + (is_signed(dtype) ? 1 : 0));
  }
}

// Nothing for a float16 that is infinite or NaN, which no caller looks for.
std::optional<double> number_in(int64_t bits, DType dtype) {
  const int spare = 64 - 8 * size_of(dtype);
  const uint64_t top = static_cast<uint64_t>(bits) << spare;
  switch (dtype) {
    case DType::Bool: return top != 0 ? 1 : 0;
    case DType::Float64: return std::bit_cast<double>(bits);
    case DType::Float32:
    case DType::BFloat16: return std::bit_cast<float>(static_cast<uint32_t>(top >> 32));
    case DType::Float16: {
      const int exponent = static_cast<int>(bits >> 10) & 31;
      if (exponent == 31) return std::nullopt;
      const auto significand = static_cast<double>((bits & 1023) + (exponent > 0 ? 1024 : 0));
      return std::ldexp(top >> 63 != 0 ? -significand : significand, std::max(exponent, 1) - 25);
    }
    default:
      return is_signed(dtype) ? static_cast<double>(static_cast<int64_t>(top) >> spare)
                              : static_cast<double>(top >> spare);
  }
}

}  // namespace

Array Builder::add(Term term, Sizes shape) {
  const bool broadcasts = std::ranges::count(term.layout.strides, 0) != 0;
  term.label = label_;
  term.row = shape.empty() ? 1 : shape.back();
  term.work = term.kind == TermKind::Reduce ? kMaxWork : own_work(term);
  term.fed = term.kind == TermKind::Input;
  term.reduced = term.kind == TermKind::Reduce;
  term.source = term.args.empty() || term.kind == TermKind::Gather ? term.size.now() : 0;
  term.plain = term.kind == TermKind::Map ? term.work == 1
                                          : term.args.empty() || term.kind == TermKind::View;
  term.varies = any_varies({{term.size, term.bits, term.outer, term.length, term.layout.offset}}) ||
                any_varies(term.layout.extents) || any_varies(term.layout.strides);
  for (const TermId id : term.args) {
    const Term& arg = terms_[id];
    term.fed |= arg.fed;
    term.varies |= arg.varies;
    term.plain &= arg.plain;
    term.source = std::max(term.source, arg.source < 0 ? term.size.now() : arg.source);
    if (broadcasts) continue;  // What lies beneath is smaller, and computed apart.
    term.work = std::min(term.work + arg.work, kMaxWork);
    term.reduced |= arg.reduced;
  }
  const DType dtype = term.dtype;
  may_need(term.kind, term.op, term.op_dtype, dtype);
  terms_.push_back(std::move(term));
  return {this, static_cast<TermId>(terms_.size() - 1), dtype, std::move(shape)};
}

Array Builder::input(int slot, DType dtype, Sizes shape, SizeList strides) {
  const Size size = element_count(shape);
  if (size == 0) return empty_array(*this, dtype, std::move(shape));
  Term term{.kind = TermKind::Input, .dtype = dtype, .size = size, .slot = slot};
  if (is_row_major(shape, strides)) return add(std::move(term), std::move(shape));
  term.size = -1;  // The view reaches where it likes, so is never taken for the whole input.
  const Array memory = add(std::move(term), {});
  return view_of(memory, {memory.term, Sizes(strides)}, std::move(shape));
}

Array Builder::constant(const Tensor& tensor) {
  if (tensor.size() == 0) return empty_array(*this, tensor.dtype(), sizes_of(tensor.shape()));
  if (tensor.size() == 1) {
    static_assert(std::endian::native == std::endian::little);
    int64_t bits = 0;
    std::memcpy(&bits, tensor.data(), tensor.bytes());
    return literal(*this, tensor.dtype(), bits, sizes_of(tensor.shape()));
  }
  constants_.push_back(tensor);
  return add({.kind = TermKind::Constant,
              .dtype = tensor.dtype(),
              .size = tensor.size(),
              .slot = static_cast<int32_t>(constants_.size() - 1)},
             sizes_of(tensor.shape()));
}

Array Builder::real(double value, DType dtype) {
  if (dtype == DType::Float32) {
    return literal(*this, dtype, std::bit_cast<int32_t>(static_cast<float>(value)));
  }
  if (!is_float(dtype) && value >= 0 && value < 128 && value == std::trunc(value)) {
    return integer(static_cast<int64_t>(value), dtype);
  }
  return cast(literal(*this, DType::Float64, std::bit_cast<int64_t>(value)), dtype);
}

Array Builder::integer(Size value, DType dtype) {
  if (is_float(dtype)) return cast(integer(value), dtype);
  return literal(*this, dtype, dtype == DType::Bool ? Size(value != 0) : value);
}

Array Builder::integers(SizeList values, DType dtype) {
  if (!any_varies(values) && dtype == DType::Int64) {
    const Tensor list(dtype, {std::ssize(values)});
    std::ranges::transform(values, list.elements<int64_t>().begin(), &Size::now);
    return constant(list);
  }
  SmallVector<Array, 4> parts{empty_array(*this, dtype, {0})};
  for (const Size value : values) parts.push_back(literal(*this, dtype, value, {1}));
  return concat(parts, 0);
}

Array Builder::lowest(DType dtype) {
  const uint64_t sign = uint64_t{1} << (8 * size_of(dtype) - 1);
  const uint64_t bits = is_float(dtype) ? sign | highest_bits(dtype) : ~highest_bits(dtype);
  return literal(*this, dtype, static_cast<int64_t>(bits));
}

Array Builder::highest(DType dtype) {
  return literal(*this, dtype, static_cast<int64_t>(highest_bits(dtype)));
}

Array Builder::iota(Size count) {
  may_need(TermKind::Iota, Op::Add, DType::Int64);
  if (element_count(SizeList(&count, 1)) == 0) return empty_array(*this, DType::Int64, {0});
  return add({.kind = TermKind::Iota, .dtype = DType::Int64, .size = count}, {count});
}

std::optional<double> Builder::uniform_value(const Array& array) const {
  if (general_) return std::nullopt;
  const DType dtype = stored_dtype(array);
  const Term* source = &term(array.term);
  Size offset = 0;
  if (source->kind == TermKind::View && source->layout.strides.size() <= 1 &&
      (source->layout.strides.empty() || matches(source->layout.strides[0], 0))) {
    offset = source->layout.offset;
    source = &term(source->args[0]);
  } else if (!matches(source->size, 1)) {
    return std::nullopt;
  }
  if (offset.varies() || source->bits.varies()) return std::nullopt;
  int64_t bits = source->bits.now();
  if (source->kind == TermKind::Constant) {
    const int size = size_of(dtype);
    const auto* data = static_cast<const std::byte*>(constant_at(source->slot).data());
    std::memcpy(&bits, data + offset.now() * size, size);
  } else if (source->kind != TermKind::Literal) {
    return std::nullopt;
  }
  return number_in(bits, dtype);
}

}  // namespace halcast
