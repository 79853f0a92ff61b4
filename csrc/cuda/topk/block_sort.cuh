// Sorts the best k of a block's entries in shared memory.
//
// A counting sort over the entries' own range leaves a few in each bin, and an entry's place is its
// bin's start plus the greater entries in the bin. That is a constant cost per entry. Data that
// crowds a bin, such as a cluster beside an outlier, gets a bitonic network instead.
#pragma once

#include "cuda/topk/bins.cuh"

namespace selectops::cuda {

// Every comparator puts the greater entry first, so those past `count` can simply be left out.
template <class E>
__device__ __forceinline__ void bitonic_sort(E* entries, int count) {
  for (int run = 2; run < 2 * count; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      for (int pair = threadIdx.x;; pair += blockDim.x) {
        const int first = 2 * pair - (pair & (gap - 1));
        if (first >= count) break;
        const int second = first ^ (gap == run / 2 ? run - 1 : gap);
        if (second >= count) continue;
        const E a = entries[first], b = entries[second];
        if (a < b) {
          entries[first] = b;
          entries[second] = a;
        }
      }
      __syncthreads();
    }
  }
}

// Returns `entries` or `spare`, whichever then starts with the best k, best first. The entries must
// be visible to the block on entry, and the result is on return.
template <class Word>
__device__ __forceinline__ Entry<Word>* sort_best(Entry<Word>* entries, Entry<Word>* spare,
                                                  int count, int k, Histogram histogram,
                                                  BlockSlots<Word>& slots) {
  if (count <= tuning::kSortByCounting) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      spare[count_greater(entries, 0, count, entries[i])] = entries[i];
    }
    __syncthreads();
    return spare;
  }

  histogram.clear();
  Word low = ~Word{0}, high = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    low = lesser(low, major_of<Word>(entries[i]));
    high = greater(high, major_of<Word>(entries[i]));
  }
  block_range(low, high, slots);
  const BinScale<Word> scale(make_entry<Word>(low, 0), make_entry<Word>(high, ~Word{0}),
                             Histogram::bins());
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    atomicAdd(&histogram.counts[scale.bin(entries[i])], 1);
  }
  __syncthreads();

  int edges[5];
  histogram.scan(slots.sums, edges);
  histogram.own() = make_int4(edges[0], edges[1], edges[2], edges[3]);
  bool crowded = false;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    crowded |= edges[i] < k && edges[i + 1] - edges[i] > tuning::kCrowdedBin;
  }
  if (__syncthreads_or(crowded)) {
    bitonic_sort(entries, count);
    return entries;
  }

  // Each bin's counter moves from its start to its end.
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    spare[atomicAdd(&histogram.counts[scale.bin(entries[i])], 1)] = entries[i];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const Entry<Word> entry = spare[i];
    const int bin = scale.bin(entry);
    const int begin = bin == 0 ? 0 : histogram.counts[bin - 1];
    if (begin >= k) break;
    entries[begin + count_greater(spare, begin, histogram.counts[bin], entry)] = entry;
  }
  __syncthreads();
  return entries;
}

}  // namespace selectops::cuda
