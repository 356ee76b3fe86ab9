// A plan as the executor runs it. Each of its nests is a loop over tiles, and the kernel calls for
// one tile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "halcast/tensor.hpp"
#include "runtime/kernel.hpp"
#include "runtime/machine.hpp"
#include "runtime/ops.hpp"
#include "runtime/sizes/size.hpp"

namespace halcast {

// The memory that an address counts from.
struct Base {
  enum class Kind : uint8_t { Absolute, Constant, Scratch, Workspace, Literals, Input, Output };

  Kind kind = Kind::Absolute;
  int32_t index = 0;
  bool operator==(const Base&) const = default;
};

// A kernel's Operand at the first tile, in bytes.
struct NestOperand {
  Base base;
  Size offset;
  Size row_stride;
  Size column_stride;
};

// A loop over the blocks of one axis. Only the last block may be shorter.
struct TileLoop {
  Size trips;
  int64_t block;
  Size last_block;
};

// `unit`, times the current block of `loop` if there is one.
struct Extent {
  Size unit = 1;
  int32_t loop = -1;
};

// An axis beyond a kernel's two, along which a call is repeated.
struct Repeat {
  Extent extent;
  SmallVector<Size, kMaxArity + 1> strides;  // In bytes, for each operand.
};

// An instruction of a kernel that can fault, and what names the fault.
struct FaultSite {
  int32_t instruction;
  int32_t label;
  Op op;
};

struct KernelCall {
  Kernel kernel;
  int32_t first_operand;
  int32_t first_output;
  int32_t operand_count;
  Extent rows = {};
  Extent columns = {};
  int32_t first_repeat = 0;
  int32_t repeat_count = 0;
  // The innermost loop that changes its result. It is skipped while only later loops move.
  int32_t level = -1;
  int32_t prefetch_end = 0;  // The nest's prefetches up to here are issued before it.
  int32_t first_fault = 0;
};

// An operand that moves from tile to tile.
struct Cursor {
  int32_t operand;
  Sizes advances;  // In bytes, for each loop.
  Sizes jumps;     // The same, less the way back of the loops inside it.
};

// A cache line of a later tile, counted from an operand's address in the current one.
struct Prefetch {
  int64_t offset;
  int32_t operand;
};

struct Nest {
  SmallVector<TileLoop, 2> loops;  // Outermost first.
  SmallVector<KernelCall, 4> calls;
  SmallVector<NestOperand, 12> operands;
  std::vector<Repeat> repeats;
  std::vector<Cursor> cursors;
  SmallVector<FaultSite, 2> faults;
  std::vector<Prefetch> prefetches;
  Size tiles = 1;
  Size tile_work = 0;  // Without that of hoisted calls, which every thread makes once.
  Size scratch_bytes = 0;
  bool streams = false;  // Some call is the stream_kernel.

  // The fewest tiles that are worth a thread.
  int64_t share() const { return cost::kShare / std::max<int64_t>(tile_work.now(), 1) + 1; }
  int64_t useful_threads() const { return std::max<int64_t>(tiles.now() / share(), 1); }
};

// Independent of its Builder, and safe to run from many threads at once.
struct Plan {
  SmallVector<Nest, 1> nests;                       // In the order that they run.
  SmallVector<Size, 4> literals;                    // A kernel reads the first bytes of each.
  SmallVector<std::shared_ptr<void>, 2> constants;  // Keeps their addresses valid.
  Size workspace_bytes = 0;                         // What a run allocates besides its outputs.
};

}  // namespace halcast
