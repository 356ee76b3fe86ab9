#include "generators/schedule/loops.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "generators/control.hpp"

namespace halcast::gen {
namespace {

// `count` is from 0 to `lanes`.
Value first_lanes(Value count, int lanes) {
  // Lanes as wide as the data's need no conversion on AVX2, and fit one register on AVX-512.
  const DType dtype = signed_of_size(std::clamp(register_bytes() / lanes, 1, 8));
  return lane_numbers(dtype, lanes) < convert(dtype, count);
}

// One vector, from up to `step` dense ones. The last of those starts early so as to end on an
// element.
Value load_every(int step, DType dtype, Value row, const Span& span) {
  const int lanes = span.lanes;
  const int extent = (lanes - 1) * step + 1;
  const int last = (extent - 1) / lanes * lanes;
  const int overlap = span.count ? 0 : last + lanes - extent;
  Values parts;
  for (int place = 0; place <= last; place += lanes) {
    const int start = place - (place == last ? overlap : 0);
    std::optional<Value> mask;
    if (span.count) {
      const Value wanted = (*span.count - 1) * step + 1 - start;
      mask = first_lanes(fast_max(fast_min(wanted, lanes), 0), lanes);
    }
    parts.push_back(load(dtype, row, span.first * step + start, lanes, mask));
  }
  std::vector<int> picks(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    picks[lane] = lane * step + (lane * step >= last ? overlap : 0);
  }
  return shuffle(parts, picks);
}

Value load_reversed(DType dtype, Value row, const Span& span) {
  std::vector<int> picks(span.lanes);
  for (int lane = 0; lane < span.lanes; ++lane) picks[lane] = span.lanes - 1 - lane;
  std::optional<Value> mask;
  if (span.count) mask = !first_lanes(span.lanes - *span.count, span.lanes);
  return shuffle({load(dtype, row, (1 - span.lanes) - span.first, span.lanes, mask)}, picks);
}

}  // namespace

Strided read_operand(const KernelArguments& arguments, size_t operand) {
  const auto field = [&](size_t offset) {
    return load(DType::Int64, arguments.operands,
                (operand * sizeof(Operand) + offset) / sizeof(int64_t));
  };
  return {field(offsetof(Operand, address)), field(offsetof(Operand, row_stride)),
          field(offsetof(Operand, column_stride))};
}

std::optional<Value> Span::mask() const {
  if (!count) return std::nullopt;
  return first_lanes(*count, lanes);
}

bool can_mask(int size) {
  return target_isa() == Isa::Avx512 || (target_isa() == Isa::Avx2 && size >= 4);
}

void for_each_span(Value columns, const Schedule& schedule,
                   const std::function<void(const Span&)>& body) {
  Value done = constant(DType::Int64, 0);
  Value left = columns;
  const auto loop = [&](int lanes) {
    repeat(left >> std::countr_zero<unsigned>(lanes),
           [&](Value turn) { body({done + turn * lanes, lanes}); });
    done = columns & -lanes;
    left = columns & (lanes - 1);
  };
  for (int vectors = schedule.unroll; vectors > 1; vectors /= 4) loop(schedule.lanes * vectors);
  loop(schedule.lanes);
  if (!schedule.masked) return loop(1);
  when(left != 0, [&] { body({done, schedule.lanes, left}); });
}

Value load_span(DType dtype, Value row, int step, const Span& span) {
  if (step == 0) return load(dtype, row, 0);
  if (step == 1 || span.lanes == 1) {
    return load(dtype, row, span.first * step, span.lanes, span.mask());
  }
  // LLVM lowers shuffles best a register at a time.
  const int lanes =
      span.count ? span.lanes : std::min(span.lanes, register_bytes() / size_of(dtype));
  Values pieces;
  for (int first = 0; first < span.lanes; first += lanes) {
    const Span piece = {span.first + first, lanes, span.count};
    pieces.push_back(step < 0 ? load_reversed(dtype, row, piece)
                              : load_every(step, dtype, row, piece));
  }
  return concat(pieces);
}

void store_span(Value value, Value row, const Span& span) {
  store(broadcast(value, span.lanes), row, span.first, span.mask());
}

}  // namespace halcast::gen
