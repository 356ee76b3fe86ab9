#include "runtime/regions/inline.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

constexpr size_t kMaxConcatParts = 32;
// The most repeats of a broadcast term that are worth a whole axis of the tile.
constexpr int64_t kMaxInlinedRepeat = 128;
constexpr int64_t kFarSmaller = 16;

// Keeps `axes` whole in every tile, if the smallest useful tile then has at most `limit` elements.
bool keep_whole(const Machine& machine, Region& region, AxisMask axes, int64_t limit) {
  Space& space = region.space;
  if ((axes & ~space.whole()) == 0) return true;
  const AxisMask whole = (space.whole() | axes) & space.root();
  AxisMask inside = 0;
  bool passed = false;
  for (const AxisId axis : space.order()) {
    passed |= (whole & bit_of(axis)) != 0;
    if (passed) inside |= bit_of(axis) & space.root() & ~whole;
  }
  // A tile that cuts an axis inside a whole one must hold enough of it not to read memory in
  // scraps.
  const int64_t run = std::min(space.volume(inside).now(), machine.tile_elements() / 8);
  if (roughly_above(space.volume(whole), limit / run / region.depth)) return false;
  space.make_whole(axes);
  return true;
}

// A term under a broadcast is computed once only if a tile holds all of its repeats.
bool computed_once(const Machine& machine, const Term& term, Region& region, const Access& access) {
  const AxisMask repeats = repeating_axes(region.space, access);
  if (repeats == 0) return true;
  // A reduction of what the region reads anyway saves a pass by staying in it.
  if (term.reduced && term.source > region.size.now() / kFarSmaller)
    return keep_whole(machine, region, repeats, machine.l2_elements());
  // It is stored at its own size, unless that is large and saves only a small factor. Storing one
  // beyond the cache adds to a run's peak memory, which is worth tiles that overflow L1.
  const bool is_vast = roughly_above(term.size, machine.cache_elements());
  return roughly_above(term.size, 2 * machine.tile_elements()) &&
         !roughly_above(region.space.volume(repeats), kMaxInlinedRepeat) &&
         keep_whole(machine, region, repeats,
                    is_vast ? machine.l2_elements() : machine.tile_elements());
}

// Counts 0..length-1 on neighbouring whole axes that `used` leaves free. Softmax's sum thus runs
// along the axis that its result is written along, and the two share one exponential.
std::optional<Access> free_run(const Space& space, AxisMask used, Size length) {
  const AxisList& order = space.order();
  for (size_t end = order.size(); end > 0; --end) {
    Access position;
    space.update(position);
    Size count = 1;
    for (size_t at = end; at > 0 && count.now() < length.now(); --at) {
      const AxisId axis = order[at - 1];
      if ((space.whole() & ~used & bit_of(axis)) == 0) break;
      position.strides[axis] = count;
      count *= space.extent(axis);
    }
    if (matches(count, length)) return position;
  }
  return std::nullopt;
}

// Counts 0..length-1 on a new axis, placed among the others as it lies in the operand. A short
// one goes outermost if the operand is made by broadcasts, as a table of distances is: its small
// sources are then split into planes, and not it.
std::optional<Access> new_run(Space& space, const Access& operand, const Term& term) {
  const auto inside = std::ranges::find_if(space.order(), [&](AxisId axis) {
    return operand.stride(axis) != 0 && std::abs(operand.stride(axis).now()) < term.inner.now();
  });
  const bool planar = term.source <= term.size.now() / kFarSmaller && term.length <= kReduceLanes;
  const std::optional<AxisId> axis =
      space.add_axis(term.length, planar ? 0 : inside - space.order().begin());
  if (!axis) return std::nullopt;
  Access position;
  position.set_stride(*axis, 1);
  return position;
}

std::optional<Inlined> inline_reduce(const Machine& machine, const Term& term, Region& region,
                                     const Access& access) {
  Space& space = region.space;
  std::optional<Access> operand =
      space.compose(access, simplified(std::array{term.outer, term.inner},
                                       std::array{term.length * term.inner, Size(1)}, 0));
  if (!operand) return std::nullopt;
  space.update(*operand);
  std::optional<Access> position = free_run(space, operand->axes(), term.length);
  const AxisMask added = (operand->axes() | (position ? position->axes() : 0)) & ~space.root();
  const Size depth = space.volume(added) * (position ? 1 : term.length);
  if (roughly_above(depth, machine.l2_elements()) ||
      roughly_above(space.volume(space.whole() & space.root()),
                    machine.l2_elements() / depth.now())) {
    return std::nullopt;
  }
  // The blocks of a long column make better tiles than its strips.
  if (roughly_above(depth, kReduceBlock) && term.inner >= kReduceLanes) return std::nullopt;
  if (!position) position = new_run(space, *operand, term);
  if (!position) return std::nullopt;
  region.depth = std::max(region.depth, depth.now());

  space.update(*operand);
  for (AxisId axis = 0; axis < space.axis_count(); ++axis) {
    operand->strides[axis] += position->stride(axis) * term.inner;
  }
  return Inlined{Kind::Reduce, {{term.args[0], std::move(*operand)}}, -1, {std::move(*position)}};
}

// A whole axis of `extent` to run a part of `axis` along. Parts of equal length share one, so
// that what they have in common is computed once.
std::optional<AxisId> part_axis(Space& space, AxisId axis, Size extent, AxisMask used) {
  const AxisList& order = space.order();
  const size_t next = std::ranges::find(order, axis) - order.begin() + 1;
  for (size_t at = next; at < order.size() && (space.root() & bit_of(order[at])) == 0; ++at) {
    if ((used & bit_of(order[at])) == 0 && matches(space.extent(order[at]), extent))
      return order[at];
  }
  return space.add_axis(extent, next);
}

// How an access moves along a Concat's own axis: `axis` takes the longest steps, and at its
// index 0 the other axes reach from `lowest` to `highest`.
struct Crossing {
  AxisId axis = -1;
  Size step = 0;
  Size extent = 1;
  Size lowest;
  Size highest;

  Crossing(const Space& space, const Access& along) : lowest(along.offset), highest(along.offset) {
    for (AxisId other = 0; other < space.axis_count(); ++other) {
      if (abs(along.stride(other)) <= abs(step)) continue;
      axis = other;
      step = along.stride(other);
      extent = space.extent(other);
    }
    for (AxisId other = 0; other < space.axis_count(); ++other) {
      const Size reach = other == axis ? 0 : along.stride(other) * (space.extent(other) - 1);
      (reach < 0 ? lowest : highest) += reach;
    }
  }

  // The indices of `axis`, as first and count, at which all lies within begin..end-1.
  std::pair<Size, Size> within(Size begin, Size end) const {
    const Size to_enter = step < 0 ? highest - (end - 1) : begin - lowest;
    const Size to_leave = step < 0 ? lowest - begin : end - 1 - highest;
    if (to_leave < 0 || (step == 0 && to_enter > 0)) return {0, 0};
    if (step == 0) return {0, 1};
    const Size first = ceil_divide(std::max<Size>(to_enter, 0), abs(step));
    return {first, std::max<Size>(std::min(to_leave / abs(step) + 1, extent) - first, 0)};
  }
};

std::optional<Inlined> inline_concat(const Builder& builder, const Term& term, Region& region,
                                     Access access) {
  Space& space = region.space;
  if (term.args.size() > kMaxConcatParts) return std::nullopt;
  const auto digits = space.locate(access, std::array{term.outer, term.length, term.inner});
  if (!digits) return std::nullopt;
  const Crossing crossing(space, digits->weighted(std::array<Size, 3>{0, 1, 0}));

  Inlined inlined{Kind::Concat, {}, crossing.axis};
  SmallVector<std::pair<Size, Size>, 4> ranges;
  Size begin = 0;
  Size covered = 0;
  for (const TermId part : term.args) {
    const Size width = builder.term(part).size / term.outer;
    const Size end = begin + width / term.inner;
    if (const auto range = crossing.within(begin, end); range.second > 0) {
      const std::array strides{width, term.inner, Size(1)};
      inlined.reads.push_back({part, digits->weighted(strides, -begin * term.inner)});
      ranges.push_back(range);
      covered += range.second;
    }
    begin = end;
  }
  if (!matches(covered, crossing.extent)) return std::nullopt;
  if (ranges.size() == 1) return Inlined{std::nullopt, std::move(inlined.reads)};

  space.update(access);
  // Parts of a larger Concat each fill tiles of their own, and are better written separately.
  const Machine& machine = builder.machine();
  if (!computed_once(machine, term, region, access) ||
      !keep_whole(machine, region, bit_of(crossing.axis), 4 * machine.tile_elements())) {
    return std::nullopt;
  }
  space.forbid_split(crossing.axis);
  for (size_t at = 0; at < ranges.size(); ++at) {
    const auto [first, count] = ranges[at];
    Access& read = inlined.reads[at].access;
    Access& position = inlined.positions.emplace_back(Access{first});
    const Size stride = std::exchange(read.strides[crossing.axis], 0);
    read.offset += first * stride;
    if (count == 1) continue;
    const std::optional<AxisId> axis = part_axis(space, crossing.axis, count, access.axes());
    if (!axis) return std::nullopt;
    space.update(read);
    space.update(position);
    read.strides[*axis] = stride;
    position.strides[*axis] = 1;
  }
  return inlined;
}

}  // namespace

std::optional<Inlined> try_inline(const Builder& builder, const Term& term, Region& region,
                                  const Access& access) {
  if (term.kind == TermKind::Iota) return Inlined{Kind::Count};
  if (term.kind == TermKind::Concat) return inline_concat(builder, term, region, access);
  if (term.kind != TermKind::View && !computed_once(builder.machine(), term, region, access))
    return std::nullopt;
  if (term.kind == TermKind::Reduce) return inline_reduce(builder.machine(), term, region, access);
  if (term.kind == TermKind::Map) {
    Inlined inlined{Kind::Map};
    for (const TermId arg : term.args) inlined.reads.push_back({arg, access});
    return inlined;
  }
  std::optional<Access> source = region.space.compose(access, term.layout);
  if (!source) return std::nullopt;
  if (term.kind == TermKind::View) return Inlined{std::nullopt, {{term.args[0], *source}}};
  return Inlined{Kind::Gather, {{term.args[0], std::move(*source), true}, {term.args[1], access}}};
}

}  // namespace halcast
