// One warp writes the best k of a few entries, placing each by counting those that beat it.
#pragma once

#include "cuda/collectives.cuh"
#include "cuda/topk/algorithms.cuh"
#include "cuda/topk/entry.cuh"

namespace selectops::cuda {

template <class Word>
__device__ __forceinline__ Entry<Word> warp_entry(Word rank, uint32_t position) {
  return make_entry<Word>(rank, ~Word{position});
}

// Lists are padded with zeros, so that they can be read four entries at a time.
inline constexpr int kListPadding = 4;

template <class E>
__device__ __forceinline__ void seal_list(E* entries, int count) {
  if (lane_id() < kListPadding) entries[count + lane_id()] = 0;
  __syncwarp();
}

template <class E>
__device__ __forceinline__ int place_in_list(const E* entries, int count, E entry) {
  int place = 0;
#pragma unroll 1
  for (int i = 0; i < count; i += kListPadding) {
    const auto* const four = static_cast<const E*>(__builtin_assume_aligned(entries + i, 16));
#pragma unroll
    for (int j = 0; j < kListPadding; ++j) place += four[j] > entry;
  }
  return place;
}

// The warp has just stored at least k warp_entry() values in `entries`, and `spare` can hold k.
// Both are aligned to 16 bytes and have room for the padding.
template <class Bits>
__device__ __forceinline__ void warp_write(const Job<Bits>& job, const RowSpan& span,
                                           Entry<Rank<Bits>>* entries, int count,
                                           Entry<Rank<Bits>>* spare) {
  using Word = Rank<Bits>;
  const auto k = static_cast<int>(job.problem.k);
  seal_list(entries, count);
  for (int i = lane_id(); i < count; i += kWarp) {
    const Entry<Word> entry = entries[i];
    const int slot = place_in_list(entries, count, entry);
    if (slot >= k) continue;
    if (job.problem.sorted) {
      job.write(span, slot, major_of<Word>(entry), ~minor_of<Word>(entry));
    } else {
      spare[slot] = exchanged<Word>(entry);
    }
  }
  if (job.problem.sorted) return;
  seal_list(spare, k);
  for (int i = lane_id(); i < k; i += kWarp) {
    const Entry<Word> entry = spare[i];
    job.write(span, place_in_list(spare, k, entry), minor_of<Word>(entry), ~major_of<Word>(entry));
  }
}

}  // namespace selectops::cuda
