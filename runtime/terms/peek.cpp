#include "runtime/terms/peek.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/terms/builder.hpp"

namespace halcast {
namespace {

using Peeked = std::optional<Size>;

constexpr DTypeSet kFollowed = kBool | kIndices | set_of(DType::Float32, DType::Float64);

// `value`, if `dtype` holds it exactly and sums of such cannot overflow.
Peeked within(DType dtype, Size value) {
  const int64_t limit = dtype == DType::Int64 ? kMaxElements
                        : is_float(dtype)     ? 1 << 24
                                              : INT32_MAX;
  return value >= -limit && value <= limit ? Peeked(value) : std::nullopt;
}

Peeked from_bits(DType dtype, int64_t bits) {
  if (dtype == DType::Int64) return bits;
  if (dtype == DType::Int32) return static_cast<int32_t>(bits);
  if (dtype == DType::Bool) return (bits & 0xff) != 0;
  const double real = dtype == DType::Float64 ? std::bit_cast<double>(bits)
                                              : std::bit_cast<float>(static_cast<int32_t>(bits));
  const bool is_whole = std::abs(real) <= 0x1p24 && real == std::trunc(real);
  return is_whole ? Peeked(static_cast<int64_t>(real)) : std::nullopt;
}

// On int32s or int64s.
Peeked combine(Op op, DType dtype, Size a, Size b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessOrEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterOrEqual: return a >= b;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    default: break;
  }
  if (!within(dtype, a) || !within(dtype, b)) return std::nullopt;
  switch (op) {
    case Op::Add: return within(dtype, a + b);
    case Op::Sub: return within(dtype, a - b);
    case Op::Neg: return -a;
    case Op::Mul: {
      const bool fits = std::abs(a.now()) <= kMaxElements / (std::abs(b.now()) + 1);
      return fits ? within(dtype, a * b) : std::nullopt;
    }
    case Op::Div: return b != 0 ? Peeked(a / b) : std::nullopt;
    case Op::Mod: return a >= 0 && b > 0 ? Peeked(a % b) : std::nullopt;
    default: return std::nullopt;
  }
}

class Peeker {
 public:
  explicit Peeker(const Builder& builder) : builder_(builder) {}

  // The term's element at `position`, read as `dtype`.
  Peeked element(TermId id, DType dtype, int64_t position) {
    const Term& term = builder_.term(id);
    if (--steps_left_ < 0 || !contains(kFollowed, dtype)) return std::nullopt;
    switch (term.kind) {
      case TermKind::Constant: {
        int64_t bits = 0;
        const auto* data = static_cast<const std::byte*>(builder_.constant_at(term.slot).data());
        std::memcpy(&bits, data + position * size_of(dtype), size_of(dtype));
        return from_bits(dtype, bits);
      }
      case TermKind::Literal:
        if (!term.bits.varies()) return from_bits(dtype, term.bits.now());
        return dtype == term.dtype ? within(dtype, term.bits) : std::nullopt;
      case TermKind::View: return element(term.args[0], dtype, locate(term.layout, position));
      case TermKind::Concat: return of_part(term, dtype, position);
      default: break;
    }
    if (dtype != term.dtype) return std::nullopt;
    if (term.kind == TermKind::Iota) return position;
    if (term.kind == TermKind::Reduce) return of_reduce(term, position);
    return term.kind == TermKind::Map ? of_map(term, position) : std::nullopt;
  }

 private:
  static int64_t locate(const Layout& layout, int64_t position) {
    int64_t offset = layout.offset.pinned();
    for (size_t axis = layout.extents.size(); axis-- > 0 && position > 0;) {
      offset += position % layout.extents[axis].pinned() * layout.strides[axis].pinned();
      position /= layout.extents[axis].now();
    }
    return offset;
  }

  Peeked of_part(const Term& term, DType dtype, int64_t position) {
    const int64_t row = (term.length * term.inner).pinned();
    int64_t column = position % row;
    for (const TermId* part = term.args.begin();; ++part) {
      const int64_t width = (builder_.term(*part).size / term.outer).pinned();
      if (column < width) return element(*part, dtype, position / row * width + column);
      column -= width;
    }
  }

  Peeked of_reduce(const Term& term, int64_t position) {
    if (!contains(kIndices, term.dtype) || term.inner != 1 || term.length > steps_left_)
      return std::nullopt;
    const int64_t length = term.length.pinned();
    Peeked total = element(term.args[0], term.dtype, position * length);
    for (int64_t at = 1; total && at < length; ++at) {
      const Peeked next = element(term.args[0], term.dtype, position * length + at);
      total = next ? combine(term.op, term.dtype, *total, *next) : std::nullopt;
    }
    return total;
  }

  Peeked of_map(const Term& term, int64_t position) {
    const auto operand = [&](size_t at) {
      return element(term.args[at], operand_dtype(term.op, term.op_dtype, at), position);
    };
    const Peeked a = operand(0);
    if (!a) return std::nullopt;
    if (term.op == Op::Where) return operand(*a != 0 ? 1 : 2);
    if (term.op == Op::Cast) return term.dtype == DType::Bool ? *a != 0 : within(term.dtype, *a);
    if (!contains(kIndices, term.op_dtype)) return std::nullopt;
    const Peeked b = term.args.size() == 2 ? operand(1) : a;
    return b ? combine(term.op, term.op_dtype, *a, *b) : std::nullopt;
  }

  const Builder& builder_;
  int steps_left_ = 96;  // Keeps a long chain with many readers from costing its square.
};

}  // namespace

std::optional<Sizes> peek_integers(const Array& array) {
  if (array.size() > 2 * kMaxRank) return std::nullopt;
  Sizes values;
  for (int64_t position = 0; position < array.size(); ++position) {
    const Peeked value = Peeker(*array.builder).element(array.term, array.dtype, position);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

}  // namespace halcast
