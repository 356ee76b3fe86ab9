// Spreads a later tile's memory traffic over this tile's calls. Without it, memory would idle
// while calls work in L1, and a nest would take the sum of its two costs instead of the larger.
// A wrong prefetch is harmless, so nothing here leaves a guard.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "runtime/calls/tile_writer.hpp"
#include "runtime/run/stream.hpp"

namespace halcast {
namespace {

constexpr int64_t kLongLoop = 8;
constexpr size_t kMaxLinesPerOperand = 1024;

// How far an operand moves over the whole nest.
int64_t reach_of(const Cursor& cursor, const Nest& nest) {
  int64_t bytes = 0;
  for (size_t loop = 0; loop < nest.loops.size(); ++loop) {
    bytes += std::abs(cursor.advances[loop].now()) * (nest.loops[loop].trips.now() - 1);
  }
  return bytes;
}

std::vector<int64_t> lines_up_to(int64_t bytes) {
  std::vector<int64_t> lines;
  for (int64_t at = 0; at < bytes; at += kLineBytes) lines.push_back(at);
  return lines;
}

}  // namespace

// The offsets of the cache lines that a tile meets under `bytes`; none if there are too many.
std::vector<int64_t> TileWriter::lines_of(const Access& bytes) const {
  AxisList axes = axes_of(bytes);
  std::ranges::sort(axes, {}, [&](AxisId axis) { return std::abs(bytes.stride(axis).now()); });
  std::vector<int64_t> lines{0};
  int64_t run = 1;
  int64_t start = 0;
  for (const AxisId axis : axes) {
    const int64_t stride = bytes.stride(axis).now();
    const int64_t extent = this->extent(axis).now();
    if (lines.size() == 1 && std::abs(stride) <= run + kLineBytes) {
      run += std::abs(stride) * (extent - 1);
      start += std::min<int64_t>(stride * (extent - 1), 0);
      continue;
    }
    const size_t count = lines.size();
    if (count * extent > kMaxLinesPerOperand) return {};
    for (int64_t step = 1; step < extent; ++step) {
      for (size_t at = 0; at < count; ++at) lines.push_back(lines[at] + step * stride);
    }
  }
  if (lines.size() * (run / kLineBytes) > kMaxLinesPerOperand) return {};
  std::vector<int64_t> all;
  for (const int64_t line : lines) {
    for (const int64_t at : lines_up_to(run)) all.push_back(start + line + at);
  }
  return all;
}

void TileWriter::plan_prefetches(int64_t tile_bytes) {
  // Past the end of a short loop lies the wrong tile, so the loop around it leads instead.
  size_t loop = nest_.loops.size() - 1;
  int64_t trips_ahead = (machine_.tile() + tile_bytes - 1) / tile_bytes;
  if (const int64_t trips = nest_.loops[loop].trips.now();
      loop > 0 && trips < kLongLoop * trips_ahead) {
    --loop;
    trips_ahead = (trips_ahead + trips - 1) / trips;
  }
  // Operands that move together through the same memory share their lines.
  std::vector<std::pair<int32_t, int64_t>> lines;
  std::vector<bool> streamed(nest_.operands.size());
  std::vector<bool> table(nest_.operands.size());
  for (size_t at = 0; at < nest_.calls.size(); ++at) {
    const KernelCall& call = nest_.calls[at];
    streamed[call.first_operand + 1] = call.kernel == stream_kernel(catalogue_.isa);
    table[call.first_operand] = infos_[at].kind == KernelKind::Gather;
  }
  for (const Cursor& cursor : nest_.cursors) {
    const int64_t stretch = cursor.advances[loop].now();
    if (stretch == 0 || streamed[cursor.operand] || reach_of(cursor, nest_) < machine_.l2) continue;
    const Cursor& leader = *std::ranges::find_if(nest_.cursors, [&](const Cursor& other) {
      return nest_.operands[other.operand].base == nest_.operands[cursor.operand].base &&
             now(other.advances) == now(cursor.advances);
    });
    const int64_t lead =
        accesses_[cursor.operand].offset.now() - accesses_[leader.operand].offset.now();
    // A gather may pick any element of the stretch that its table moves by.
    const bool all = table[cursor.operand] && stretch > 0 && stretch <= 2 * machine_.tile();
    for (const int64_t line : all ? lines_up_to(stretch) : lines_of(accesses_[cursor.operand])) {
      lines.emplace_back(leader.operand,
                         (lead + line) / kLineBytes * kLineBytes + stretch * trips_ahead);
    }
  }
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  for (const auto& [operand, offset] : lines) nest_.prefetches.push_back({offset, operand});

  int64_t work = 0;
  for (const CallInfo& info : infos_) work += info.work.now();
  int64_t done = 0;
  for (size_t at = 0; at < nest_.calls.size(); ++at) {
    done += infos_[at].work.now();
    nest_.calls[at].prefetch_end = static_cast<int32_t>(std::ssize(lines) * done / work);
  }
}

}  // namespace halcast
