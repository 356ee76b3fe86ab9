// Source and target never overlap, so an edge can be a whole vector that repeats some elements.
#include "generators/schedule/copies.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "generators/control.hpp"
#include "generators/schedule/loops.hpp"

namespace halcast::gen {
namespace {

struct Copy {
  DType dtype;
  Strided source;
  Strided target;
  Value rows;
  Value columns;

  int size() const { return size_of(dtype); }
  int lanes() const { return register_bytes() / size(); }
};

Value divide(Value count, int power_of_two) {
  return count >> std::countr_zero<unsigned>(power_of_two);
}

// Passes the start of each block of `width` that it takes to cover `count`, which is no less.
void cover(Value count, int width, const std::function<void(Value)>& body) {
  repeat(divide(count + (width - 1), width),
         [&](Value block) { body(fast_min(block * width, count - width)); });
}

void move(const Copy& copy, Value from, int step, Value to, const Span& span) {
  store_span(load_span(copy.dtype, from, step, span), to, span);
}

// For rows of up to twice `lanes`. The size class is chosen once for all rows, and a row is then
// two moves that may overlap, or one if it is just a vector long.
void copy_short_rows(const Copy& copy, int step, int lanes,
                     const std::function<Value(Value)>& source_of) {
  const auto in_moves = [&](int count) {
    return [&, count] {
      repeat(copy.rows, [&](Value row) {
        const Value from = source_of(row);
        move(copy, from, step, copy.target.row(row), {constant(DType::Int64, 0), lanes});
        if (count == 2) move(copy, from, step, copy.target.row(row), {copy.columns - lanes, lanes});
      });
    };
  };
  const Body shorter = [&] { copy_short_rows(copy, step, lanes / 2, source_of); };
  const Body exact_or_shorter = [&] { when(copy.columns == lanes, in_moves(1), shorter); };
  if (lanes == 1) return in_moves(2)();
  const bool is_common = step == kDense && lanes * copy.size() >= 16;
  when(copy.columns > lanes, in_moves(2), is_common ? exact_or_shorter : shorter);
}

void copy_rows(const Copy& copy, int step) {
  const int chunk = 4 * copy.lanes();
  const auto long_row = [&](Value row) {
    const Value from = copy.source.row(row);
    const Value to = copy.target.row(row);
    const Value to_aligned = divide(-to & (register_bytes() - 1), copy.size());
    move(copy, from, step, to, {constant(DType::Int64, 0), copy.lanes()});
    repeat(divide(copy.columns - to_aligned - 1, chunk),
           [&](Value turn) { move(copy, from, step, to, {to_aligned + turn * chunk, chunk}); });
    move(copy, from, step, to, {copy.columns - chunk, chunk});
  };
  when(
      copy.columns > chunk, [&] { repeat(copy.rows, long_row); },
      [&] { copy_short_rows(copy, step, chunk / 2, [&](Value r) { return copy.source.row(r); }); });
}

void deinterleave(const Copy& copy, int step) {
  repeat(copy.rows, [&](Value row) {
    for_each_span(copy.columns, {copy.lanes(), 1, can_mask(copy.size())}, [&](const Span& span) {
      store_span(load_span(copy.dtype, copy.source.row(row), step, span), copy.target.row(row),
                 span);
    });
  });
}

// Vectors run down the columns.
void interleave(const Copy& copy, int columns) {
  const auto move = [&](Value row, int lanes) {
    Values parts;
    for (int column = 0; column < columns; ++column) {
      const Value start = copy.source.address + column * copy.source.column_stride;
      parts.push_back(load(copy.dtype, start, row, lanes));
    }
    for (int first = 0; first < columns * lanes; first += lanes) {
      std::vector<int> picks;
      for (int at = first; at < first + lanes; ++at)
        picks.push_back(at % columns * lanes + at / columns);
      store(shuffle(parts, picks), copy.target.address, row * columns + first);
    }
  };
  const auto by = [&](int lanes) {
    return [&, lanes] { cover(copy.rows, lanes, [&](Value row) { move(row, lanes); }); };
  };
  when(copy.rows >= copy.lanes(), by(copy.lanes()), by(1));
}

// Alternates the low or high halves of `a` and `b`, within each group of `group` lanes.
Value zip(Value a, Value b, int group, bool high) {
  std::vector<int> picks(a.lanes());
  for (int lane = 0; lane < a.lanes(); ++lane) {
    const int within = lane % group;
    picks[lane] = lane - within + within / 2 + (high ? group / 2 : 0) + within % 2 * a.lanes();
  }
  return shuffle({a, b}, picks);
}

struct Block {
  int rows;
  int columns;  // A multiple of `rows`: the block is so many squares, transposed side by side.
};

void transpose_block(const Copy& copy, Block block, Value row, Value column) {
  const Value corner = copy.source.address + column * copy.source.column_stride;
  Values vectors;
  for (int at = 0; at < block.rows; ++at) {
    Values squares;
    for (int offset = at; offset < block.columns; offset += block.rows) {
      squares.push_back(
          load(copy.dtype, corner + offset * copy.source.column_stride, row, block.rows));
    }
    vectors.push_back(concat(squares));
  }
  // Each perfect shuffle rotates one bit from an element's vector number into its lane number.
  for (int done = 1; done < block.rows; done *= 2) {
    Values zipped;
    for (int at = 0; at < block.rows; ++at) {
      zipped.push_back(
          zip(vectors[at / 2], vectors[at / 2 + block.rows / 2], block.rows, at % 2 != 0));
    }
    vectors = zipped;
  }
  for (int at = 0; at < block.rows; ++at) {
    store(vectors[at], copy.target.row(row) + at * copy.target.row_stride, column);
  }
}

// By the largest block that fits. Only AVX-512 zips across 16-byte groups in one instruction.
void transpose(const Copy& copy, Block block) {
  const auto by_blocks = [&] {
    cover(copy.rows, block.rows, [&](Value row) {
      cover(copy.columns, block.columns,
            [&](Value column) { transpose_block(copy, block, row, column); });
    });
  };
  if (block.columns == 1) return by_blocks();
  // A square that is a register wide is followed by two side by side, for a few long rows.
  const int side = block.columns > block.rows ? block.rows : block.rows / 2;
  const bool stays_wide = block.rows == copy.lanes() && side * copy.size() >= 32;
  when(copy.rows >= block.rows && copy.columns >= block.columns, by_blocks,
       [&] { transpose(copy, {side, stays_wide ? block.columns : side}); });
}

Block largest_block(const Copy& copy) {
  const bool zips_across = target_isa() == Isa::Avx512 && copy.size() >= 4;
  return {zips_across ? copy.lanes() : 16 / copy.size(), copy.lanes()};
}

void copy_any(const Copy& copy) {
  repeat(copy.rows, [&](Value row) {
    const Local source(copy.source.row(row));
    const Local target(copy.target.row(row));
    for_each_span(copy.columns, {4, 1, false}, [&](const Span& span) {
      const Value from = source.get();
      const Value to = target.get();
      for (int lane = 0; lane < span.lanes; ++lane) {
        store(load(copy.dtype, from + lane * copy.source.column_stride, 0),
              to + lane * copy.target.column_stride, 0);
      }
      source.set(from + span.lanes * copy.source.column_stride);
      target.set(to + span.lanes * copy.target.column_stride);
    });
  });
}

}  // namespace

void emit_copy(KernelKey key, const KernelArguments& arguments) {
  const Copy copy = {key.dtype, read_operand(arguments, 0), read_operand(arguments, 1),
                     arguments.rows, arguments.columns};
  switch (key.kind) {
    case KernelKind::CopyRows: return copy_rows(copy, kDense);
    case KernelKind::Fill: return copy_rows(copy, kUniform);
    case KernelKind::Deinterleave: return deinterleave(copy, key.variant);
    case KernelKind::Interleave: return interleave(copy, key.variant);
    case KernelKind::Transpose: return transpose(copy, largest_block(copy));
    default: return copy_any(copy);
  }
}

void emit_row_gather(DType dtype, const KernelArguments& arguments, const Body& long_rows) {
  const Copy copy = {dtype, read_operand(arguments, 0), read_operand(arguments, 2), arguments.rows,
                     arguments.columns};
  const Strided offsets = read_operand(arguments, 1);
  const auto source_of = [&](Value row) {
    return copy.source.row(row) + load(DType::Int64, offsets.row(row), 0) * copy.size();
  };
  const int longest = 2 * kLineBytes / copy.size();
  when(copy.columns > longest, long_rows,
       [&] { copy_short_rows(copy, kDense, longest / 2, source_of); });
}

}  // namespace halcast::gen
