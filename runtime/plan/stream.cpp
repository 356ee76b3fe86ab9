#include "runtime/plan/stream.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace halcast {
namespace {

constexpr int64_t kLineBytes = 64;

void stream_line(std::byte* to, const std::byte* from) {
#ifdef __x86_64__
#pragma GCC unroll 4
  for (size_t at = 0; at < kLineBytes / sizeof(__m128i); ++at) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + at,
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + at));
  }
#else
  std::memcpy(to, from, kLineBytes);
#endif
}

}  // namespace

int stream_rows(const Operand* operands, int64_t rows, int64_t bytes, Fault* /*fault*/) {
  for (int64_t row = 0; row < rows; ++row) {
    const uint64_t target = operands[1].address + row * operands[1].row_stride;
    auto* const to = reinterpret_cast<std::byte*>(target);
    const auto* const from =
        reinterpret_cast<const std::byte*>(operands[0].address + row * operands[0].row_stride);
    // Only whole lines are streamed: a part of one would cost a trip to memory of its own.
    int64_t at = std::min(static_cast<int64_t>(-target % kLineBytes), bytes);
    if (at > 0) std::memcpy(to, from, at);
    for (; at + kLineBytes <= bytes; at += kLineBytes) stream_line(to + at, from + at);
    if (at < bytes) std::memcpy(to + at, from + at, bytes - at);
  }
  return 0;
}

void finish_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace halcast
