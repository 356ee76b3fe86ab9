// All that the planner assumes of a CPU: the sizes of its vectors and caches, and what things cost.
// None of it changes a bit of a result.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/isa.hpp"
#include "runtime/kernel.hpp"
#include "runtime/ops.hpp"

namespace halcast {

// In bytes.
struct Machine {
  int64_t vector = 64;
  int64_t l1 = 32 << 10;
  int64_t l2 = 1 << 20;
  // What a run can count on of the last level, which other cores share. Data that is larger is
  // *beyond the cache*.
  int64_t cache = 16 << 20;

  // One value of a tile. A few such values fit L1.
  int64_t tile() const { return static_cast<int64_t>(std::bit_ceil<uint64_t>(l1 / 8)); }
  // A row that is long enough to pay for its loop.
  int64_t long_row() const { return 2 * vector; }

  // Counts of elements, which are taken to be float32.
  int64_t tile_elements() const { return tile() / 4; }
  // A value that stays in L2, or in the last level, beside three others.
  int64_t l2_elements() const { return std::max(l2 / 16, kReduceBlock); }
  int64_t cache_elements() const { return cache / 16; }
};

// The system's, read once. A cache whose size it does not tell keeps the default.
Machine this_machine(Isa isa);

// The one scale of cost. A unit of *work* is one byte through a cheap op, such as add, in L1.
namespace cost {

// Factors on the bytes of an element.
inline constexpr int32_t kShuffle = 3;
inline constexpr int32_t kMemory = 4;  // A trip to or from memory.
inline constexpr int32_t kGatherOfRows = 2;
inline constexpr int32_t kGatherOfElements = 8;
inline constexpr int32_t kCostlyOp = 10;

// Amounts of work.
inline constexpr int64_t kCall = 1'000;
inline constexpr int64_t kPlanningACall = 200'000;
// A few microseconds: well above the cost of handing work to a thread, or of giving up a lock.
inline constexpr int64_t kShare = 400'000;

constexpr int32_t of_op(Op op, DType dtype) {
  return has_trait(op, is_float(dtype) ? kCostly : kFaults) && op != Op::Index ? kCostlyOp : 1;
}

// The bytes that an element counts for. A 16-bit float is converted to float32 and back.
constexpr int32_t of_element(DType dtype) { return is_half(dtype) ? 8 : size_of(dtype); }

}  // namespace cost
}  // namespace halcast
