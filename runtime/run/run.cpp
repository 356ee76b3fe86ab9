#include "runtime/run/run.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstddef>
#include <cstring>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"
#include "runtime/run/stream.hpp"
#include "runtime/threads.hpp"

namespace halcast {
namespace {

constexpr size_t kStackScratch = 40 * 1024;
constexpr size_t kStackWorkspace = 4 * 1024;
constexpr size_t kMaxLoops = 64;
// A nest with work for fewer threads than this takes about as long as waking one.
constexpr int64_t kBriefShares = 32;
constexpr int64_t kSharesBetweenPolls = 128;  // For each thread.

// On the stack if it fits there, and from the pool if not.
template <size_t kStackBytes>
class Room {
 public:
  explicit Room(size_t bytes) : pooled_(bytes > kStackBytes ? allocate(bytes) : nullptr) {}
  std::byte* data() { return pooled_ ? pooled_.get() : stack_; }

 private:
  Buffer pooled_;
  alignas(kAlignment) std::byte stack_[kStackBytes];
};

struct Memory {
  std::span<const void* const> inputs;
  std::span<void* const> outputs;
  const void* literals;
  const void* workspace;

  const void* at(Base base, const void* scratch) const {
    switch (base.kind) {
      case Base::Kind::Scratch: return scratch;
      case Base::Kind::Workspace: return workspace;
      case Base::Kind::Literals: return literals;
      case Base::Kind::Input: return inputs[base.index];
      case Base::Kind::Output: return outputs[base.index];
      default: return nullptr;
    }
  }
};

struct Outcome {
  Fault fault;
  const KernelCall* call = nullptr;  // The one that faulted.
};

// A thread's copy of the operands, and its scratch.
size_t room_for(const Nest& nest) {
  const size_t bytes = nest.scratch_bytes.now() + nest.operands.size() * sizeof(Operand);
  return (bytes + kAlignment) / kAlignment * kAlignment;
}

class TileRunner {
 public:
  TileRunner(const Nest& nest, const Memory& memory, std::byte* room)
      : nest_(nest), operands_(reinterpret_cast<Operand*>(room + nest.scratch_bytes.now())) {
    for (size_t at = 0; at < nest.operands.size(); ++at) {
      const auto& [base, offset, row_stride, column_stride] = nest.operands[at];
      operands_[at] = {reinterpret_cast<uint64_t>(memory.at(base, room)) + offset.now(),
                       row_stride.now(), column_stride.now()};
    }
  }

  Outcome run(int64_t first, int64_t count) {
    const auto loops = static_cast<int32_t>(nest_.loops.size());
    for (int32_t loop = loops; loop-- > 0;) {
      enter(loop, first % nest_.loops[loop].trips.now());
      first /= nest_.loops[loop].trips.now();
      for (const Cursor& cursor : nest_.cursors) {
        operands_[cursor.operand].address += cursor.advances[loop].now() * trips_[loop];
      }
    }
    for (int32_t moved = -1; run_tile(moved) && --count > 0;) {
      for (moved = loops - 1; trips_[moved] + 1 == nest_.loops[moved].trips.now(); --moved) {
        enter(moved, 0);
      }
      enter(moved, trips_[moved] + 1);
    }
    if (nest_.streams) finish_streaming();
    return outcome_;
  }

 private:
  void enter(int32_t index, int64_t trip) {
    const TileLoop& loop = nest_.loops[index];
    trips_[index] = trip;
    blocks_[index] = trip + 1 == loop.trips.now() ? loop.last_block.now() : loop.block;
  }

  int64_t count_of(Extent extent) const {
    return extent.loop < 0 ? extent.unit.now() : extent.unit.now() * blocks_[extent.loop];
  }

  // `moved` is the outermost loop that has moved since the last tile. False after a fault.
  bool run_tile(int32_t moved) {
    for (const Cursor& cursor : nest_.cursors) {
      operands_[cursor.operand].address += moved < 0 ? 0 : cursor.jumps[moved].now();
    }
    const Prefetch* line = nest_.prefetches.data();
    for (const KernelCall& call : nest_.calls) {
      for (const Prefetch* end = nest_.prefetches.data() + call.prefetch_end; line < end; ++line) {
        const uint64_t address = operands_[line->operand].address + line->offset;
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // Into L2.
      }
      if (call.level < moved) continue;
      if (call.repeat_count == 0) {
        invoke(call);
      } else {
        repeat(call, 0);
      }
      if (outcome_.fault.instruction >= 0) [[unlikely]] {
        outcome_.call = &call;
        return false;
      }
    }
    return true;
  }

  void invoke(const KernelCall& call) {
    call.kernel(operands_ + call.first_operand, count_of(call.rows), count_of(call.columns),
                &outcome_.fault);
  }

  void repeat(const KernelCall& call, int32_t depth) {
    const Repeat& axis = nest_.repeats[call.first_repeat + depth];
    const auto move = [&](int64_t steps) {
      for (int32_t at = 0; at < call.operand_count; ++at) {
        operands_[call.first_operand + at].address += steps * axis.strides[at].now();
      }
    };
    const int64_t count = count_of(axis.extent);
    for (int64_t done = 0; done < count; ++done) {
      if (depth + 1 == call.repeat_count) {
        invoke(call);
      } else {
        repeat(call, depth + 1);
      }
      move(1);
    }
    move(-count);
  }

  const Nest& nest_;
  Operand* operands_;
  std::array<int64_t, kMaxLoops> trips_;
  std::array<int64_t, kMaxLoops> blocks_;
  Outcome outcome_;
};

// Each thread takes a contiguous share of the tiles, the same in every run.
[[gnu::noinline]] Outcome run_in_parallel(const Nest& nest, const Memory& memory,
                                          const Parallel& parallel, int threads, int64_t first,
                                          int64_t tiles) {
  const size_t bytes = room_for(nest);
  const Buffer rooms = bytes > kStackScratch ? allocate(bytes * threads) : nullptr;
  SmallVector<Outcome, 16> outcomes(threads);
  // Every share runs in the caller's floating-point mode, such as flush-to-zero.
  femode_t mode;
  fegetmode(&mode);
  auto task = [&](int index) {
    femode_t own_mode;
    fegetmode(&own_mode);
    fesetmode(&mode);
    const int64_t share = tiles / threads;
    const int64_t longer = tiles % threads;
    Room<kStackScratch> stack(0);
    TileRunner runner(nest, memory, rooms ? rooms.get() + index * bytes : stack.data());
    outcomes[index] = runner.run(first + index * share + std::min<int64_t>(index, longer),
                                 share + (index < longer ? 1 : 0));
    fesetmode(&own_mode);
  };
  parallel.run(
      parallel.user, threads,
      [](void* state, int index) { (*static_cast<decltype(task)*>(state))(index); }, &task);
  const auto* failed = std::ranges::find_if(outcomes, &Outcome::call);
  return failed == outcomes.end() ? Outcome{} : *failed;
}

Outcome run_tiles(const Nest& nest, const Memory& memory, const Parallel& parallel, int64_t first,
                  int64_t tiles) {
  if (tiles > 1 && parallel.threads > 1 && parallel.run != nullptr) {
    const int64_t shares = tiles / nest.share();
    const auto threads = static_cast<int>(std::min<int64_t>(parallel.threads, shares));
    if (threads > 1) {
      return run_in_parallel(nest, memory,
                             shares < kBriefShares ? for_brief_job(parallel) : parallel, threads,
                             first, tiles);
    }
  }
  Room<kStackScratch> room(room_for(nest));
  return TileRunner(nest, memory, room.data()).run(first, tiles);
}

Outcome run_nest(const Nest& nest, const Memory& memory, const Parallel& parallel, Poll poll) {
  const int64_t tiles = nest.tiles.now();
  if (poll == nullptr) return run_tiles(nest, memory, parallel, 0, tiles);
  const int64_t stretch = nest.share() * kSharesBetweenPolls * parallel.threads;
  for (int64_t first = 0; first < tiles; first += stretch) {
    poll();
    const Outcome outcome =
        run_tiles(nest, memory, parallel, first, std::min(stretch, tiles - first));
    if (outcome.call != nullptr) return outcome;
  }
  return {};
}

std::string describe(Op op, const Fault& fault) {
  if (op == Op::Index) {
    return text_of("index ", fault.first, " is out of range for an axis of size ", fault.second,
                   ": it must be from ", -fault.second, " to ", fault.second - 1);
  }
  if (op == Op::Pow) return text_of("integer zero raised to the negative power ", fault.second);
  return "integer division by zero";
}

}  // namespace

void run(const Plan& plan, std::span<const void* const> inputs, std::span<void* const> outputs,
         const Parallel& parallel, Poll poll) {
  Room<kStackWorkspace> workspace(plan.workspace_bytes.now());
  const Memory memory{inputs, outputs, plan.literals.data(), workspace.data()};
  for (const Nest& nest : plan.nests) {
    const Outcome outcome = run_nest(nest, memory, parallel, poll);
    if (outcome.call == nullptr) continue;
    const FaultSite& site =
        *std::ranges::find(nest.faults.begin() + outcome.call->first_fault, nest.faults.end(),
                           outcome.fault.instruction, &FaultSite::instruction);
    throw FaultError(site.label, describe(site.op, outcome.fault));
  }
}

}  // namespace halcast
