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
  for_each_row(divide(count + (width - 1), width),
               [&](Value block) { body(fast_min(block * width, count - width)); });
}

// The size class is chosen once for all rows. A short row is then two moves that may overlap.
void copy_rows(const Copy& copy, int step) {
  const auto move = [&](Value row, Value first, int lanes) {
    const Span span = {first, lanes};
    store_span(load_span(copy.dtype, copy.source.row(row), step, span), copy.target.row(row), span);
  };
  const Value zero = constant(DType::Int64, 0);
  const int chunk = 4 * copy.lanes();

  const auto long_row = [&](Value row) {
    const Value to_aligned = divide(-copy.target.row(row) & (register_bytes() - 1), copy.size());
    move(row, zero, copy.lanes());
    repeat(divide(copy.columns - to_aligned - 1, chunk),
           [&](Value turn) { move(row, to_aligned + turn * chunk, chunk); });
    move(row, copy.columns - chunk, chunk);
  };
  const std::function<void(int)> up_to_twice = [&](int lanes) {
    const auto short_rows = [&] {
      for_each_row(copy.rows, [&](Value row) {
        move(row, zero, lanes);
        move(row, copy.columns - lanes, lanes);
      });
    };
    if (lanes == 1) return short_rows();
    when(copy.columns > lanes, short_rows, [&] { up_to_twice(lanes / 2); });
  };
  when(
      copy.columns > chunk, [&] { for_each_row(copy.rows, long_row); },
      [&] { up_to_twice(chunk / 2); });
}

void deinterleave(const Copy& copy, int step) {
  for_each_row(copy.rows, [&](Value row) {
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
  const int side = block.columns > block.rows ? block.rows : block.rows / 2;
  when(copy.rows >= block.rows && copy.columns >= block.columns, by_blocks,
       [&] { transpose(copy, {side, side}); });
}

Block largest_block(const Copy& copy) {
  const bool zips_across = target_isa() == Isa::Avx512 && copy.size() >= 4;
  return {zips_across ? copy.lanes() : 16 / copy.size(), copy.lanes()};
}

void copy_any(const Copy& copy) {
  for_each_row(copy.rows, [&](Value row) {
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

}  // namespace halcast::gen
