#include "cli/print_nest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "cli/report_text.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/fail.hpp"
#include "runtime/run/stream.hpp"

namespace halcast::cli {
namespace {

std::string kernel_name(Kernel kernel) {
  if (kernel == stream_kernel(default_catalogue().isa)) return "stream_rows";
  const auto slots = default_catalogue().slots;
  const auto entry = std::ranges::find(slots, kernel, &Catalogue::Entry::kernel);
  if (entry == slots.end()) return "compiled";
  const KernelKey key = entry->key;
  return text_of(name_of(key), " ", key.dtype, key.op == Op::Cast ? text_of(">", key.result) : "");
}

// An absolute address, of a constant or of what a `count` counts from, has no name left.
std::string memory_name(Base base, const RegionReport& region, const Explanation& explanation) {
  for (const auto* transfers : {&region.reads, &region.writes}) {
    for (const Transfer& transfer : *transfers) {
      if (transfer.base == base) return printable(explanation.storages[transfer.storage].name);
    }
  }
  return base.kind == Base::Kind::Literals ? "scalar" : "fixed";
}

// The extent in a full tile.
int64_t count_of(const Nest& nest, Extent extent) {
  return extent.unit.now() * (extent.loop < 0 ? 1 : nest.loops[extent.loop].block);
}

std::string extents_text(const Nest& nest, const KernelCall& call) {
  std::string text;
  for (int32_t at = 0; at < call.repeat_count; ++at) {
    text += text_of(count_of(nest, nest.repeats[call.first_repeat + at].extent), " of ");
  }
  return text + text_of(count_of(nest, call.rows), "x", count_of(nest, call.columns));
}

void print_tiles(const Nest& nest) {
  std::string text = count_text(nest.tiles.now(), "tile");
  for (const TileLoop& loop : nest.loops) {
    text += text_of(&loop == nest.loops.begin() ? ": " : " by ", loop.trips, " of ", loop.block);
  }
  text += text_of("; ", bytes_text(nest.scratch_bytes.now()), " of scratch; up to ",
                  count_text(nest.useful_threads(), "thread"));
  if (!nest.prefetches.empty()) {
    text += "; prefetches " + count_text(std::ssize(nest.prefetches), "line");
  }
  fmt::print("  {:<8} {}\n", "tiles", text);
}

}  // namespace

void print_nest(const RegionReport& region, const Explanation& explanation) {
  const Nest& nest = region.nest;
  print_tiles(nest);
  for (const KernelCall& call : nest.calls) {
    std::string operands;
    for (int32_t at = 0; at < call.operand_count; ++at) {
      const NestOperand& operand = nest.operands[call.first_operand + at];
      const Base base = operand.base;
      operands += call.first_operand + at == call.first_output ? " -> " : " ";
      operands += base.kind == Base::Kind::Scratch ? text_of("@", operand.offset)
                                                   : memory_name(base, region, explanation);
      operands += text_of("(", operand.row_stride, ",", operand.column_stride, ")");
    }
    const bool hoisted = call.level + 1 < std::ssize(nest.loops);
    fmt::print("  {:<8} {:<22} {:>12} {}{}\n", "call", kernel_name(call.kernel),
               extents_text(nest, call), operands, hoisted ? "  hoisted" : "");
  }
}

}  // namespace halcast::cli
