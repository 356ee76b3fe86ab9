// From the calls of one tile to a loop nest: loop order, hoisting and the layout of scratch.
#include <algorithm>
#include <utility>

#include "runtime/calls/free_list.hpp"
#include "runtime/calls/tile_writer.hpp"

namespace halcast {

void TileWriter::finish() {
  bind_loops(order_loops());
  lay_out_scratch();
  for (const CallInfo& info : infos_) {
    if (info.depends != 0 || looped_ == 0) nest_.tile_work += info.work;
  }
}

// In the order of the axes, except that a loop which more calls ignore goes further in.
AxisList TileWriter::order_loops() {
  const auto ignoring = [&](AxisId axis) {
    return std::ranges::count_if(
        infos_, [&](const CallInfo& info) { return (info.depends & bit_of(axis)) == 0; });
  };
  AxisList loops;
  for (const AxisId axis : space_.order()) {
    if ((looped_ & bit_of(axis)) == 0) continue;
    loops.insert(std::ranges::upper_bound(loops, ignoring(axis), {}, ignoring), axis);
  }
  for (const AxisId axis : loops) {
    const auto [extent, block, ragged] = axes_[axis];
    const Size trips = ceil_divide(extent, block);
    nest_.loops.push_back({trips, block.pinned(), extent - (trips - 1) * block});
    nest_.tiles *= trips;
  }
  return loops;
}

void TileWriter::bind_loops(const AxisList& loops) {
  const auto count = static_cast<int32_t>(loops.size());
  for (size_t at = 0; at < nest_.calls.size(); ++at) {
    KernelCall& call = nest_.calls[at];
    // A call that a loop does not change fills a whole block, which then serves the last one too.
    const auto bind = [&](Extent& extent) {
      const AxisId axis = std::exchange(extent.loop, -1);
      if (axis < 0 || (infos_[at].depends & bit_of(axis)) == 0) return;
      extent = {extent.unit / axes_[axis].block,
                static_cast<int32_t>(std::ranges::find(loops, axis) - loops.begin())};
    };
    bind(call.rows);
    bind(call.columns);
    for (int32_t repeat = 0; repeat < call.repeat_count; ++repeat) {
      bind(nest_.repeats[call.first_repeat + repeat].extent);
    }
    for (int32_t loop = 0; loop < count; ++loop) {
      if ((infos_[at].depends & bit_of(loops[loop])) != 0) call.level = loop;
    }
    const int32_t end = call.first_operand + call.operand_count;
    for (int32_t output = call.first_output; output < end; ++output) {
      const auto [kind, index] = nest_.operands[output].base;
      if (kind == Base::Kind::Scratch && call.level < count - 1) buffers_[index].kept = true;
    }
  }
  for (size_t at = 0; count > 0 && at < accesses_.size(); ++at) {
    if (nest_.operands[at].base.kind == Base::Kind::Scratch) continue;
    Cursor cursor{static_cast<int32_t>(at), {}, Sizes(count)};
    for (const AxisId axis : loops) {
      cursor.advances.push_back(accesses_[at].stride(axis) * axes_[axis].block);
    }
    Size inside = 0;
    for (int32_t loop = count; loop-- > 0;) {
      cursor.jumps[loop] = cursor.advances[loop] - inside;
      inside += cursor.advances[loop] * (nest_.loops[loop].trips - 1);
    }
    if (std::ranges::count(cursor.advances, 0) < count) nest_.cursors.push_back(std::move(cursor));
  }
}

// A buffer that dies in this call and is read exactly as the output is written.
std::optional<int32_t> TileWriter::overwritable_input(int32_t call) const {
  if (const KernelKind kind = infos_[call].kind;
      kind != KernelKind::Map && kind != KernelKind::Compound)
    return std::nullopt;
  const int32_t first = nest_.calls[call].first_operand;
  const int32_t output = nest_.calls[call].first_output;
  for (int32_t input = first; input < output; ++input) {
    const Base base = nest_.operands[input].base;
    if (base.kind != Base::Kind::Scratch) continue;
    const Buffer& buffer = buffers_[base.index];
    bool fits = buffer.last_call == call && !buffer.kept &&
                matches(buffer.bytes, buffers_[nest_.operands[output].base.index].bytes);
    for (int32_t other = first; other < output; ++other) {
      fits = fits && (nest_.operands[other].base != base || accesses_[other] == accesses_[output]);
    }
    if (fits) return base.index;
  }
  return std::nullopt;
}

void TileWriter::lay_out_scratch() {
  FreeList memory;
  for (int32_t index = 0; index < static_cast<int32_t>(nest_.calls.size()); ++index) {
    const KernelCall& call = nest_.calls[index];
    const int32_t end = call.first_operand + call.operand_count;
    for (int32_t at = call.first_output; at < end; ++at) {
      const Base base = nest_.operands[at].base;
      if (base.kind != Base::Kind::Scratch || buffers_[base.index].offset) continue;
      Buffer& output = buffers_[base.index];
      if (output.kept) {
        output.offset = memory.take_new(output.bytes);
      } else if (const std::optional<int32_t> input = overwritable_input(index)) {
        output.offset = buffers_[*input].offset;
        buffers_[*input].last_call = -1;
      } else {
        output.offset = memory.take(output.bytes);
      }
    }
    for (int32_t at = call.first_operand; at < end; ++at) {
      if (nest_.operands[at].base.kind != Base::Kind::Scratch) continue;
      Buffer& buffer = buffers_[nest_.operands[at].base.index];
      nest_.operands[at].offset += *buffer.offset;
      if (buffer.last_call == index && !buffer.kept) {
        memory.release(*buffer.offset, buffer.bytes);
        buffer.last_call = -1;
      }
    }
  }
  nest_.scratch_bytes = memory.size();
}

}  // namespace halcast
