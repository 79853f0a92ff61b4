// A block's histogram over a range of entries, which both the selection and the sort rest on.
#pragma once

#include "core/topk_plan.h"
#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/entry.cuh"

namespace selectops::cuda {

// The small shared variables of a block that selects and sorts entries.
template <class Word>
struct BlockSlots {
  Word words[2][kWarp];
  int sums[kWarp];
  int tallies[2 * (MaximaTree::kMaxLevels + 2)];  // a counter for each pass that fills a list
  int cut_bin, cut_before, cut_through;
};

// Cuts [low, high] into equal bins, best first, leaving the last bin spare.
template <class Word>
struct BinScale {
  Entry<Word> high;
  int shift;

  __device__ __forceinline__ BinScale(Entry<Word> low, Entry<Word> top, int bins) : high(top) {
    shift = greater(entry_bit_length(high - low) - (31 - __clz(bins)), 0);
    if (bin(low) == bins - 1) ++shift;
  }

  __device__ __forceinline__ int bin(Entry<Word> entry) const {
    return static_cast<int>((high - entry) >> shift);
  }

  __device__ __forceinline__ Entry<Word> top_of(int bin) const {
    return high - (static_cast<Entry<Word>>(bin) << shift);
  }
};

// Thread t owns bins 4t to 4t + 3.
struct Histogram {
  static_assert(tuning::kBinsPerThread == 4, "a thread moves its bins as one int4");

  int* counts;

  __device__ __forceinline__ static int bins() { return tuning::kBinsPerThread * blockDim.x; }
  __device__ __forceinline__ int4& own() const {
    return reinterpret_cast<int4*>(counts)[threadIdx.x];
  }
  __device__ __forceinline__ void clear() const { own() = make_int4(0, 0, 0, 0); }

  // edges[i] is the total of all bins before this thread's i-th. Holds one barrier.
  __device__ __forceinline__ void scan(int* slots, int (&edges)[5]) const {
    const int4 count = own();
    edges[0] = block_exclusive_sum(count.x + count.y + count.z + count.w, slots);
    edges[1] = edges[0] + count.x;
    edges[2] = edges[1] + count.y;
    edges[3] = edges[2] + count.z;
    edges[4] = edges[3] + count.w;
  }
};

// Turns each thread's (low, high) into the block's least and greatest. Holds one barrier.
template <class Word>
__device__ __forceinline__ void block_range(Word& low, Word& high, BlockSlots<Word>& slots) {
  const Word inverted_low = warp_max(~low);
  if (lane_id() == 0) slots.words[1][warp_id()] = inverted_low;
  high = block_max(high, slots.words[0]);
  low = ~warp_max(lane_id() < blockDim.x / kWarp ? slots.words[1][lane_id()] : Word{0});
}

}  // namespace selectops::cuda
