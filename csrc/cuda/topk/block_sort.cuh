// Sorts the best k of a block's entries in shared memory.
//
// A counting sort over the entries' own range leaves a few in each bin, and an entry's place is its
// bin's start plus the greater entries in the bin. That is a constant cost per entry. Where the
// bins fill unevenly, as for floats on both sides of zero, they are drawn again to follow the data.
// What crowds a bin even then gets a bitonic network.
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

// For a few entries. Where the block has the threads, several lanes count for one entry.
template <class E>
__device__ __forceinline__ void sort_by_counting(const E* entries, E* sorted, int count) {
  const int log_lanes = clamped(__clz(count) - __clz(blockDim.x) - 1, 0, 3);
  const int lanes = 1 << log_lanes;
  const int each = (count + lanes - 1) >> log_lanes;
  const int begin = (threadIdx.x & (lanes - 1)) * each;
#pragma unroll 1
  for (int base = warp_id() * kWarp; base < count << log_lanes; base += blockDim.x) {
    const int i = (base + lane_id()) >> log_lanes;
    const E entry = entries[lesser(i, count - 1)];
    int place = count_greater(entries, begin, lesser(begin + each, count), entry);
#pragma unroll 1
    for (int offset = 1; offset < lanes; offset *= 2)
      place += __shfl_xor_sync(kAllLanes, place, offset);
    if (i < count && begin == 0) sorted[place] = entry;
  }
  __syncthreads();
}

// Sorts lists of entries. Each list must be visible to the block on entry, and is on return.
template <class Word>
struct BlockSorter {
  Histogram histogram;
  uint16_t* coarse_starts;  // one for each bin
  BlockSlots<Word>& slots;

  // Returns `entries` or `spare`, whichever then starts with the best k, best first. No entry is
  // below `bound`.
  __device__ __forceinline__ Entry<Word>* sort(Entry<Word>* entries, Entry<Word>* spare, int count,
                                               int k, Entry<Word> bound) const {
    if (count <= tuning::kSortByCounting) {
      sort_by_counting(entries, spare, count);
      return spare;
    }

    histogram.clear();
    Bins bins{measure(entries, count, bound), coarse_starts};
    if (count_bins(bins, entries, count, k, tuning::kUnevenBin)) {
      equalise(bins, count);
      if (count_bins(bins, entries, count, k, tuning::kCrowdedBin)) {
        bitonic_sort(entries, count);
        return entries;
      }
    }

    // Each bin's counter moves from its start to its end.
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      spare[atomicAdd(&histogram.counts[bins.of(entries[i])], 1)] = entries[i];
    }
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      const Entry<Word> entry = spare[i];
      const int bin = bins.of(entry);
      const int begin = bin == 0 ? 0 : histogram.counts[bin - 1];
      if (begin >= k) break;
      entries[begin + count_greater(spare, begin, histogram.counts[bin], entry)] = entry;
    }
    __syncthreads();
    return entries;
  }

 private:
  struct Bins {
    BinScale<Word> scale;
    const uint16_t* coarse_starts;
    uint32_t bins_per_place = 0;  // out of 65536, once equalised

    __device__ __forceinline__ int of(Entry<Word> entry) const {
      const int bin = scale.bin(entry);
      if (bins_per_place == 0) return bin;
      const uint32_t start = coarse_starts[bin];
      const uint32_t size = coarse_starts[lesser(bin + 1, Histogram::bins() - 1)] - start;
      return __umulhi((start << 16) + size * scale.fraction(entry), bins_per_place);
    }
  };

  // Holds one barrier.
  __device__ __forceinline__ BinScale<Word> measure(const Entry<Word>* entries, int count,
                                                    Entry<Word> bound) const {
    Word inverted_low = 0, high = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      inverted_low = greater<Word>(inverted_low, ~major_of<Word>(entries[i]));
      high = greater(high, major_of<Word>(entries[i]));
    }
    inverted_low = warp_max(inverted_low);
    if (lane_id() == 0) slots.words[1][warp_id()] = inverted_low;
    high = block_max(high, slots.words[0]);
    inverted_low = warp_max(lane_id() < blockDim.x / kWarp ? slots.words[1][lane_id()] : Word{0});
    return {greater(make_entry<Word>(~inverted_low, 0), bound), make_entry<Word>(high, ~Word{0})};
  }

  // Turns a clear histogram into each bin's start. True if a bin with winners exceeds `limit`.
  __device__ __forceinline__ bool count_bins(const Bins& bins, const Entry<Word>* entries,
                                             int count, int k, int limit) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      atomicAdd(&histogram.counts[bins.of(entries[i])], 1);
    }
    __syncthreads();
    int edges[5];
    histogram.scan(slots.sums, edges);
    histogram.own() = make_int4(edges[0], edges[1], edges[2], edges[3]);
    bool exceeds = false;
#pragma unroll
    for (int i = 0; i < 4; ++i) exceeds |= edges[i] < k && edges[i + 1] - edges[i] > limit;
    return __syncthreads_or(exceeds);
  }

  // From here on an entry's bin is its place in the list, as the first histogram estimates it.
  __device__ __forceinline__ void equalise(Bins& bins, int count) const {
    const int4 starts = histogram.own();
    reinterpret_cast<ushort4*>(coarse_starts)[threadIdx.x] =
        make_ushort4(starts.x, starts.y, starts.z, starts.w);
    histogram.clear();
    bins.bins_per_place = (static_cast<uint32_t>(Histogram::bins()) << 16) / count;
    __syncthreads();
  }
};

}  // namespace selectops::cuda
