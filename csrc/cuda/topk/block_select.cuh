// A block lists the best k or so of any number of entries, exactly, in bounded shared memory.
//
// The entries come from a source that can be walked again: for_each(visit) calls visit(entry) once
// for each, spread over the block. One walk lists those that reach a bound. If they overflow the
// list, histogram walks raise the bound until they fit. Entries are distinct, so that always ends.
#pragma once

#include "cuda/topk/bins.cuh"

namespace selectops::cuda {

template <class Word>
struct BlockSelector {
  int k;
  int capacity;
  Histogram histogram;
  BlockSlots<Word>& slots;  // with zeroed tallies

  // At least k entries reach it, or it is 0.
  Entry<Word> bound = 0;
  // The best rank that this thread has seen reach the bound.
  Word best = 0;
  int passes = 0;

  // Lists the entries that reach the bound, and returns how many. If they overflow the list, or are
  // known to be `crowded`, it first raises the bound until at most `limit` reach it.
  template <class Source>
  __device__ __forceinline__ int choose(const Source& source, bool crowded, int limit,
                                        Entry<Word>* list) {
    for (;; crowded = true) {
      if (crowded) raise_bound(source, limit);
      int* tally = &slots.tallies[passes++];
      source.for_each([&](Entry<Word> entry) {
        if (entry < bound) return;
        best = greater(best, major_of<Word>(entry));
        const int slot = atomicAdd(tally, 1);
        if (slot < capacity) list[slot] = entry;
      });
      __syncthreads();
      if (*tally <= capacity) return *tally;
    }
  }

 private:
  // Each walk finds the bin that holds the k-th entry, and the next looks only inside that bin.
  template <class Source>
  __device__ __forceinline__ void raise_bound(const Source& source, int limit) {
    const int last_bin = Histogram::bins() - 1;
    histogram.clear();
    Entry<Word> high = make_entry<Word>(block_max(best, slots.words[0]), ~Word{0});
    for (int needed = k;;) {
      // Heavy ties tend to sit at the bound's own rank. With a bin of their own they are found in
      // one walk, and then cut by position in the next.
      const Word bound_rank = major_of<Word>(bound);
      const Entry<Word> low =
          bound_rank < major_of<Word>(high) ? make_entry<Word>(bound_rank + 1, 0) : bound;
      const BinScale<Word> scale(low, high, last_bin + 1);
      source.for_each([&](Entry<Word> entry) {
        if (entry < bound || entry > high) return;
        atomicAdd(&histogram.counts[entry < low ? last_bin : scale.bin(entry)], 1);
      });
      __syncthreads();
      find_cut(needed);

      if (slots.cut_bin == last_bin) {
        high = low - 1;
      } else {
        high = scale.top_of(slots.cut_bin);
        bound = slots.cut_bin == scale.bin(low) ? low : scale.top_of(slots.cut_bin + 1) + 1;
      }
      if (slots.cut_through <= limit) return;
      needed -= slots.cut_before;
      limit -= slots.cut_before;
    }
  }

  // Publishes the bin in which the running total reaches `needed`, and clears the histogram.
  __device__ __forceinline__ void find_cut(int needed) {
    int edges[5];
    histogram.scan(slots.sums, edges);
    histogram.clear();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (edges[i] < needed && needed <= edges[i + 1]) {
        slots.cut_bin = 4 * threadIdx.x + i;
        slots.cut_before = edges[i];
        slots.cut_through = edges[i + 1];
      }
    }
    __syncthreads();
  }
};

}  // namespace selectops::cuda
