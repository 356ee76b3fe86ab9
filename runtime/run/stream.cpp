#include "runtime/run/stream.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace halcast {

#ifdef __x86_64__
namespace {

// The fewer stores a line takes, the more lines wait in the store queue while the CPU goes on.
[[gnu::target("avx512f")]] void store_line_avx512(std::byte* to, const std::byte* from) {
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), _mm512_loadu_si512(from));
}

[[gnu::target("avx2")]] void store_line_avx2(std::byte* to, const std::byte* from) {
  for (size_t at = 0; at < kLineBytes / sizeof(__m256i); ++at) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to) + at,
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from) + at));
  }
}

void store_line_sse(std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
  for (size_t at = 0; at < kLineBytes / sizeof(__m128i); ++at) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + at,
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + at));
  }
}

template <auto kStoreLine>
int stream_rows(const Operand* operands, int64_t rows, int64_t bytes, Fault* /*fault*/) {
  for (int64_t row = 0; row < rows; ++row) {
    const uint64_t target = operands[1].address + row * operands[1].row_stride;
    auto* const to = reinterpret_cast<std::byte*>(target);
    const auto* const from =
        reinterpret_cast<const std::byte*>(operands[0].address + row * operands[0].row_stride);
    // Only whole lines are streamed: a part of one would cost a trip to memory of its own.
    int64_t at = std::min(static_cast<int64_t>(-target % kLineBytes), bytes);
    if (at > 0) std::memcpy(to, from, at);
    for (; at + kLineBytes <= bytes; at += kLineBytes) kStoreLine(to + at, from + at);
    if (at < bytes) std::memcpy(to + at, from + at, bytes - at);
  }
  return 0;
}

[[gnu::target("avx512f"), gnu::flatten]] int stream_avx512(const Operand* operands, int64_t rows,
                                                           int64_t bytes, Fault* fault) {
  return stream_rows<store_line_avx512>(operands, rows, bytes, fault);
}

[[gnu::target("avx2"), gnu::flatten]] int stream_avx2(const Operand* operands, int64_t rows,
                                                      int64_t bytes, Fault* fault) {
  return stream_rows<store_line_avx2>(operands, rows, bytes, fault);
}

}  // namespace

Kernel stream_kernel(Isa isa) {
  if (isa == Isa::Avx512) return stream_avx512;
  return isa == Isa::Avx2 ? stream_avx2 : stream_rows<store_line_sse>;
}

void finish_streaming() { _mm_sfence(); }
#else
Kernel stream_kernel(Isa /*isa*/) { return nullptr; }

void finish_streaming() {}
#endif

}  // namespace halcast
