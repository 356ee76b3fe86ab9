#include "runtime/calls/primitives.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace halcast {
namespace {

Axes last_of(Axes axes) { return axes.last(std::min<size_t>(axes.size(), 1)); }

AxisList joined(std::initializer_list<Axes> parts) {
  AxisList axes;
  for (const Axes part : parts) axes.append(part);
  return axes;
}

// The first `serial` axes stay out of a kernel's columns, so that a result may accumulate there.
Place map_along(TileWriter& writer, const Term& term, std::span<const Place> args, Axes axes,
                const Wish& wish, size_t serial = 0) {
  const int size = size_of(term.dtype);
  const Axes columns = writer.columns_of(axes.subspan(serial), std::max(size, args[0].size));
  unsigned uniform = 0;
  for (size_t at = 0; at < args.size(); ++at) {
    if (writer.flat_stride(args[at], columns) == 0) uniform |= 1U << at;
  }
  if (uniform + 1 == 1U << args.size()) uniform &= ~1U;  // No kernel has only uniform operands.

  SmallVector<Place, kMaxArity + 1> places;
  for (size_t at = 0; at < args.size(); ++at) {
    if ((uniform >> at & 1) != 0) {
      places.push_back(args[at]);
    } else {
      places.push_back(at > 0 && args[at] == args[0] ? places[0]
                                                     : writer.dense(args[at], axes, columns));
    }
  }
  places.push_back(output_place(writer, wish, axes, columns, size));
  const FaultSite site{info_of(term.op).arity, term.label, term.op};
  writer.call(
      {map_key(term.op, term.op_dtype, term.dtype, uniform), cost::of_op(term.op, term.op_dtype),
       std::span(&site, can_fault(term.op, term.op_dtype) ? 1 : 0)},
      places, axes);
  return places.back();
}

void deliver(TileWriter& writer, const Place& from, const Place& to, Axes axes) {
  if (from != to) writer.copy(from, to, axes);
}

// The accumulators of a reduction whose vectors run across its other axes.
struct Lanes {
  // They lie among `axes` after the first `outside`.
  Lanes(TileWriter& writer, const Term& term, Axes axes, size_t outside, Size count, int size)
      : writer(writer),
        term(term),
        axes(axes),
        outside(outside),
        axis(writer.add_axis(count)),
        place(writer.scratch(around(axis), size)) {}

  AxisList around(AxisId lane) const {
    return joined({axes.first(outside), {&lane, 1}, axes.subspan(outside)});
  }

  // Sets the first `count` to a op b; `rounds` times, with b kReduceLanes further each time.
  void combine(Size count, const Place& a, const Place& b, Size rounds = 1) const {
    const AxisId round = writer.add_axis(rounds);
    const AxisId lane = writer.add_axis(count);
    const AxisList all = joined({{&round, 1}, around(lane)});
    const Place to = place.with_axis(lane, axis);
    const std::array args{a.with_axis(lane, axis),
                          b.with_axis(lane, axis).with_axis(round, axis, kReduceLanes)};
    deliver(writer, map_along(writer, term, args, all, to, rounds > 1 ? 1 : 0), to, all);
  }

  void copy(Size first, Size count, const Place& from) const {
    const AxisId lane = writer.add_axis(count);
    writer.copy(from.moved(axis, first).with_axis(lane, axis),
                place.moved(axis, first).with_axis(lane, axis), around(lane));
  }

  TileWriter& writer;
  const Term& term;
  Axes axes;
  size_t outside;
  AxisId axis;
  Place place;
};

// Reduces at most kReduceLanes elements by halves.
Place fold_halves(TileWriter& writer, const Term& term, Place x, Axes axes, AxisId along) {
  Size live = writer.extent(along);
  const AxisList all = joined({{&along, 1}, axes});
  const Axes columns = writer.columns_of(axes, x.size);
  if (writer.flat_stride(x, columns) != x.size) x = writer.dense(x, all, all);
  auto half = static_cast<int64_t>(std::bit_floor<uint64_t>(live.now() - 1));
  require(live > half && live <= 2 * half);
  const Lanes lanes(writer, term, axes, 0, half, x.size);
  x = x.with_axis(lanes.axis, along);
  for (; half > 0; live = half, half /= 2) {
    const Size pairs = live - half;
    lanes.combine(pairs, x, x.moved(lanes.axis, half));
    if (pairs < half) lanes.copy(pairs, half - pairs, x);
    x = lanes.place;
  }
  return x;
}

// Reduces one block in the order of kReduceLanes with vectors that run across `axes`, for an
// operand whose reduced axis is short or not contiguous.
Place fold(TileWriter& writer, const Term& term, Place x, Axes axes, AxisId along) {
  const Size length = writer.extent(along);
  if (length <= kReduceLanes) return fold_halves(writer, term, x, axes, along);
  // Lanes go where they lie in the operand if that joins them to short rows: [N,3] adds 48 at once.
  const auto inside = std::ranges::find_if(axes, [&](AxisId axis) {
    return std::abs(x.bytes.stride(axis).now()) < x.bytes.stride(along).now();
  });
  const Lanes lanes(writer, term, axes, inside == axes.end() ? 0 : inside - axes.begin(),
                    kReduceLanes, x.size);
  x = x.with_axis(lanes.axis, along);
  const auto group = [&](Size at) { return x.moved(lanes.axis, at * kReduceLanes); };
  const Size groups = length / kReduceLanes;
  const Size rest = length % kReduceLanes;
  lanes.combine(groups > 1 ? kReduceLanes : rest, x, group(1));
  if (groups == 1) lanes.copy(rest, kReduceLanes - rest, x);
  if (groups > 2) lanes.combine(kReduceLanes, lanes.place, group(2), groups - 2);
  if (groups > 1 && rest > 0) lanes.combine(rest, lanes.place, group(groups));
  return fold_halves(writer, term, lanes.place, axes, lanes.axis);
}

Place reduce_block(TileWriter& writer, const Term& term, const Place& x, Axes axes, AxisId along,
                   const Wish& wish) {
  const Size length = writer.extent(along);
  if (length == 1) return x;
  const bool contiguous = x.bytes.stride(along) == x.size;
  const Size across = writer.volume(axes);
  if (!matches(across, 1) &&
      (!contiguous || (roughly_above(across, kReduceLanes) && length <= kMaxStep))) {
    return fold(writer, term, x, axes, along);
  }
  const AxisList all = joined({axes, {&along, 1}});
  const Place rows = writer.dense(x, all, last_of(all));
  Place result = wish ? *wish : writer.scratch(axes, x.size);
  writer.call({reduce_key(term.op, term.op_dtype)}, {rows, result}, all);
  return result;
}

Place reduce_along(TileWriter& writer, const Term& term, const Place& x, Axes axes, AxisId along,
                   const Wish& wish) {
  const Size length = writer.extent(along);
  if (length <= kReduceBlock) return reduce_block(writer, term, x, axes, along, wish);
  const AxisId partial = writer.add_axis(ceil_divide(length, kReduceBlock));
  const Place partials = writer.scratch(joined({axes, {&partial, 1}}), x.size);
  const auto reduce_blocks = [&](Size first, Size count, Size block_length) {
    const AxisId block = writer.add_axis(count);
    const AxisId within = writer.add_axis(block_length);
    const AxisList all = joined({axes, {&block, 1}});
    const Place from = x.moved(along, first * kReduceBlock)
                           .with_axis(block, along, kReduceBlock)
                           .with_axis(within, along);
    const Place to = partials.moved(partial, first).with_axis(block, partial);
    deliver(writer, reduce_block(writer, term, from, all, within, to), to, all);
  };
  reduce_blocks(0, length / kReduceBlock, kReduceBlock);
  if (length % kReduceBlock != 0) reduce_blocks(length / kReduceBlock, 1, length % kReduceBlock);
  return reduce_along(writer, term, partials, axes, partial, wish);
}

}  // namespace

Place output_place(TileWriter& writer, const Wish& wish, Axes axes, Axes columns, int size) {
  return wish && writer.flat_stride(*wish, columns) == size ? *wish : writer.scratch(axes, size);
}

std::optional<AxisId> row_axis(const TileWriter& writer, const Builder& builder,
                               const RegionNode& node) {
  const AxisList axes = writer.axes_of(node.access);
  const Axes columns = writer.columns_of(axes, size_of(builder.term(node.term).dtype));
  return columns.size() == 1 ? std::optional(columns[0]) : std::nullopt;
}

bool reduces_rows(const TileWriter& writer, const Builder& builder, const Region& region,
                  const RegionNode& reduce) {
  const RegionNode& operand = region.nodes[reduce.args[0]];
  const std::optional<AxisId> along = row_axis(writer, builder, operand);
  const Size length = builder.term(reduce.term).length;
  return along && length > kMaxStep && length <= kReduceBlock &&
         reduce.positions[0].axes() == bit_of(*along) &&
         operand.access.axes() == (reduce.access.axes() | bit_of(*along));
}

Place write_count(TileWriter& writer, const Access& access, Axes axes, const Wish& wish) {
  Place result = output_place(writer, wish, axes, last_of(axes), size_of(DType::Int64));
  writer.call({count_key()}, {Place{{}, access, 1}, result}, axes);
  return result;
}

Place write_map(TileWriter& writer, const Term& term, std::span<const Place> args, Axes axes,
                const Wish& wish) {
  return map_along(writer, term, args, axes, wish);
}

Place write_gather(TileWriter& writer, const Place& table, const Place& offsets, Axes axes,
                   const Wish& wish) {
  const Axes columns = last_of(axes);
  const std::optional<Size> step = writer.flat_stride(table, columns);
  GatherForm form = step == 0 ? GatherForm::Elements : GatherForm::Any;
  if (step == table.size && writer.flat_stride(offsets, columns) == 0) form = GatherForm::Rows;
  const bool rows = form == GatherForm::Rows;
  const auto along = std::ranges::find_if(axes, [&](AxisId axis) {
    return table.bytes.stride(axis) == table.size && offsets.bytes.stride(axis) == 0 &&
           roughly_above(writer.extent(axis), kMaxStep);
  });
  if (!rows && along != axes.end()) {
    // Whole rows, and then a transposition, beat single elements.
    const AxisList order = joined({{axes.begin(), along}, {along + 1, axes.end()}, {&*along, 1}});
    return write_gather(writer, table, offsets, order, std::nullopt);
  }
  const Place ready = rows ? offsets : writer.dense(offsets, axes, columns);
  Place result = output_place(writer, wish, axes, columns, table.size);
  writer.call({gather_key(table.size, form), rows ? cost::kGatherOfRows : cost::kGatherOfElements},
              {table, ready, result}, axes);
  return result;
}

Place write_reduce(TileWriter& writer, const Term& term, const Place& operand, Axes axes,
                   Axes reduced, const Wish& wish) {
  Place x = writer.flat_stride(operand, reduced)
                ? operand
                : writer.dense(operand, joined({axes, reduced}), reduced);
  // Rows that the tile holds transposed are packed as the operand's other readers pack them.
  if (const AxisList all = writer.axes_of(x.bytes);
      reduced.size() == 1 && x.bytes.stride(reduced[0]) == x.size && all.size() > 1 &&
      all[all.size() - 2] == reduced[0] && writer.extent(reduced[0]) < kReduceLanes) {
    x = writer.dense(x, all, writer.columns_of(all, x.size));
  }
  const AxisId along = writer.add_axis(term.length);
  return reduce_along(writer, term, x.with_axis(along, reduced.back()), axes, along, wish);
}

}  // namespace halcast
