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

// The warp has just stored at least k warp_entry() values in `entries`. `spare` has room for k.
template <class Bits>
__device__ __forceinline__ void warp_write(const Job<Bits>& job, const RowSpan& span,
                                           const Entry<Rank<Bits>>* entries, int count,
                                           Entry<Rank<Bits>>* spare) {
  using Word = Rank<Bits>;
  const auto k = static_cast<int>(job.problem.k);
  __syncwarp();
  for (int i = lane_id(); i < count; i += kWarp) {
    const Entry<Word> entry = entries[i];
    const int slot = count_greater(entries, 0, count, entry);
    if (slot >= k) continue;
    if (job.problem.sorted) {
      job.write(span, slot, major_of<Word>(entry), ~minor_of<Word>(entry));
    } else {
      spare[slot] = exchanged<Word>(entry);
    }
  }
  if (job.problem.sorted) return;
  __syncwarp();
  for (int i = lane_id(); i < k; i += kWarp) {
    const Entry<Word> entry = spare[i];
    job.write(span, count_greater(spare, 0, k, entry), minor_of<Word>(entry),
              ~major_of<Word>(entry));
  }
}

}  // namespace selectops::cuda
