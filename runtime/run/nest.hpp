// A loop nest as the executor runs it: a loop over tiles, and the kernel calls for one tile.
#pragma once

#include <cstdint>
#include <vector>

#include "halcast/tensor.hpp"
#include "runtime/kernel.hpp"
#include "runtime/ops.hpp"

namespace halcast {

// The memory that an address counts from.
struct Base {
  enum class Kind : uint8_t { Absolute, Constant, Scratch, Workspace, Literals, Input, Output };

  Kind kind = Kind::Absolute;
  int32_t index = 0;
  bool operator==(const Base&) const = default;
};

// A loop over the blocks of one axis. Only the last block may be shorter.
struct TileLoop {
  int64_t trips;
  int64_t block;
  int64_t last_block;
};

// `unit`, times the current block of `loop` if there is one.
struct Extent {
  int64_t unit = 1;
  int32_t loop = -1;
};

// An axis beyond a kernel's two, along which a call is repeated.
struct Repeat {
  Extent extent;
  SmallVector<int64_t, kMaxArity + 1> strides;  // In bytes, for each operand.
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
  Dims advances;  // In bytes, for each loop.
  Dims jumps;     // The same, less the way back of the loops inside it.
};

// A cache line of a later tile, counted from an operand's address in the current one.
struct Prefetch {
  int64_t offset;
  int32_t operand;
};

struct Nest {
  SmallVector<TileLoop, 4> loops;  // Outermost first.
  SmallVector<KernelCall, 8> calls;
  SmallVector<Operand, 24> operands;  // At the first tile; addresses count from `bases`.
  SmallVector<Base, 24> bases;
  SmallVector<Repeat, 2> repeats;
  SmallVector<Cursor, 4> cursors;
  SmallVector<FaultSite, 2> faults;
  std::vector<Prefetch> prefetches;
  int64_t tiles = 1;
  int64_t scratch_bytes = 0;
  int64_t useful_threads = 1;
  bool streams = false;  // Some call is the stream_kernel.
};

}  // namespace halcast
