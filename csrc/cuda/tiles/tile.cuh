// What every kernel has in common that orders a tile in shared memory and then writes it out.
//
// A tile's order is a list of 16-bit sources: for each result, the number of the element that it
// is. Keys, indices and records are all written from that list, coalesced.
#pragma once

#include "core/key_order.h"
#include "core/rows.h"
#include "core/tile_tuning.h"
#include "cuda/collectives.cuh"

namespace selectops::cuda {

inline constexpr uint32_t kTileThreads = tuning::kTileThreads;
inline constexpr uint32_t kTileWarps = kTileThreads / kWarp;

// The source of a slot past its row's count.
inline constexpr uint16_t kNoSource = 0xFFFF;

// `sources` is aligned to 16 bytes, and `count` is a multiple of 8.
__device__ __forceinline__ void clear_sources(uint16_t* sources, uint32_t count) {
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < count / 8; i += kTileThreads) {
    reinterpret_cast<int4*>(sources)[i] = {-1, -1, -1, -1};
  }
}

// Division by a number known at launch, exact while the dividend times the divisor is below 2^32.
struct Divisor {
  uint32_t reciprocal = 0;  // 0 stands for a divisor of 1

  Divisor() = default;
  explicit Divisor(int64_t divisor)
      : reciprocal(divisor > 1 ? static_cast<uint32_t>(ceil_div(int64_t{1} << 32, divisor)) : 0) {}

  __device__ __forceinline__ uint32_t divide(uint32_t dividend) const {
    return reciprocal == 0 ? dividend : __umulhi(dividend, reciprocal);
  }
};

template <class Bits>
__device__ __forceinline__ Bits key_at(const char* address) {
  return __ldg(reinterpret_cast<const Bits*>(address));
}

template <class Bits>
__device__ __forceinline__ Rank<Bits> rank_at(const KeyOrder<Bits>& order, const char* address) {
  return order.rank(key_at<Bits>(address));
}

// If kPadded, null stands for a word of padding.
template <bool kPadded, class Word>
__device__ __forceinline__ Word load_word(const Word* from) {
  return kPadded && from == nullptr ? Word{} : __ldg(from);
}

// out[i] = function(i), a batch at a time while there are that many, and the rest at once.
template <class T, class Function>
__device__ __forceinline__ void fill(T* out, uint32_t count, Function function) {
  constexpr int kBatch = tuning::kPayloadWordsInFlight;
  T results[kBatch];
  uint32_t i = threadIdx.x;
#pragma unroll 1
  for (; i + (kBatch - 1) * kTileThreads < count; i += kBatch * kTileThreads) {
#pragma unroll
    for (int j = 0; j < kBatch; ++j) results[j] = function(i + j * kTileThreads);
#pragma unroll
    for (int j = 0; j < kBatch; ++j) (out + i)[j * kTileThreads] = results[j];
  }
  if (i >= count) return;
#pragma unroll
  for (int j = 0; j < kBatch - 1; ++j) {
    if (i + j * kTileThreads < count) results[j] = function(i + j * kTileThreads);
  }
#pragma unroll
  for (int j = 0; j < kBatch - 1; ++j) {
    if (i + j * kTileThreads < count) (out + i)[j * kTileThreads] = results[j];
  }
}

// The same for keys, from their ranks. Only for a rank that several keys share is the key read
// again, at origin(i).
template <bool kPadded = false, class Bits, class RankOf, class Origin>
__device__ __forceinline__ void fill_keys(const KeyOrder<Bits>& order, Bits* out, uint32_t count,
                                          RankOf rank_of, Origin origin) {
  if (order.is_integer()) {
    return fill(out, count, [&](uint32_t i) { return rank_of(i) ^ order.integer_flip(); });
  }
  bool is_exact = true;
  fill(out, count, [&](uint32_t i) {
    const Rank<Bits> rank = rank_of(i);
    is_exact &= order.is_invertible(rank);
    return order.invert(rank);
  });
  if (is_exact) return;
  fill(out, count,
       [&](uint32_t i) { return load_word<kPadded>(reinterpret_cast<const Bits*>(origin(i))); });
}

// The same for indices of `width` bytes, from number `first` on. A width of 0 writes nothing.
template <class Function>
__device__ __forceinline__ void fill_indices(void* indices, int width, int64_t first,
                                             uint32_t count, Function function) {
  if (width == 8) fill(static_cast<int64_t*>(indices) + first, count, function);
  if (width == 4) fill(static_cast<int32_t*>(indices) + first, count, function);
}

}  // namespace selectops::cuda
