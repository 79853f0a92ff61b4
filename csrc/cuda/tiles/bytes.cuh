// A block copies or fills a range of bytes at any alignment, 16 bytes per store.
#pragma once

#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {

namespace detail {

// Calls edge(i) for the bytes outside the range's aligned body, which keeps `margin` bytes, 0 or
// 16, from both ends. Returns the body's vectors, and sets its first byte.
template <class Edge>
__device__ __forceinline__ int64_t peel(const char* out, int64_t bytes, int margin, int64_t& begin,
                                        Edge edge) {
  begin = lesser<int64_t>(margin + (0 - reinterpret_cast<uintptr_t>(out)) % 16, bytes);
  const int64_t vectors = greater<int64_t>(bytes - begin - margin, 0) / 16;
  const int64_t own = threadIdx.x < begin ? threadIdx.x : threadIdx.x + 16 * vectors;
  if (own < bytes) edge(own);
  return vectors;
}

// The 16 bytes that start `shift` bytes into `low`.
__device__ __forceinline__ uint4 straddle(uint4 low, uint4 high, uint32_t shift) {
  uint32_t word[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) word[i] = (shift & 8) != 0 ? word[i + 2] : word[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) word[i] = (shift & 4) != 0 ? word[i + 1] : word[i];
#pragma unroll
  for (int i = 0; i < 4; ++i) word[i] = __funnelshift_r(word[i], word[i + 1], 8 * shift);
  return {word[0], word[1], word[2], word[3]};
}

}  // namespace detail

__device__ __forceinline__ void fill_bytes(char* out, int64_t bytes, uint8_t value) {
  int64_t begin;
  const int64_t vectors = detail::peel(out, bytes, 0, begin, [&](int64_t i) { out[i] = value; });
  const uint32_t word = value * 0x01010101u;
#pragma unroll 2
  for (int64_t i = threadIdx.x; i < vectors; i += kTileThreads) {
    reinterpret_cast<uint4*>(out + begin)[i] = {word, word, word, word};
  }
}

// Starts fetching the front of a range into the L2 cache.
__device__ __forceinline__ void prefetch_bytes(const char* in, int64_t bytes) {
  constexpr uint32_t kLine = 128;
  const uint32_t front = lesser(bytes, tuning::kTileRecordBytes);
#pragma unroll 1
  for (uint32_t i = threadIdx.x * kLine; i < front; i += kTileThreads * kLine) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(in + i));
  }
}

// Reads nothing outside the range.
__device__ __forceinline__ void copy_bytes(char* out, const char* in, int64_t bytes) {
  int64_t begin;
  const int64_t vectors =
      detail::peel(out, bytes, 16, begin, [&](int64_t i) { out[i] = __ldg(in + i); });
  const uint32_t shift = reinterpret_cast<uintptr_t>(in + begin) % 16;
  const auto* const from = reinterpret_cast<const uint4*>(in + begin - shift);
  auto* const to = reinterpret_cast<uint4*>(out + begin);
#pragma unroll 1
  for (int64_t i = threadIdx.x; i < vectors; i += 2 * kTileThreads) {
    const int64_t other = lesser(i + kTileThreads, vectors - 1);
    const uint4 first[] = {__ldg(from + i), __ldg(from + i + 1)};
    const uint4 second[] = {__ldg(from + other), __ldg(from + other + 1)};
    to[i] = detail::straddle(first[0], first[1], shift);
    if (i + kTileThreads < vectors) to[other] = detail::straddle(second[0], second[1], shift);
  }
}

}  // namespace selectops::cuda
