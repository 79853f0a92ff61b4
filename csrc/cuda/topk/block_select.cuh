// A block lists the best k or so of any number of entries, exactly, in bounded shared memory.
//
// The entries come from a source that can be walked again (sources.cuh). One walk lists those that
// reach a bound. If they overflow the list, histogram walks raise the bound until they fit. Entries
// are distinct, so that always ends.
#pragma once

#include "cuda/topk/bins.cuh"

namespace selectops::cuda {

template <class Word>
struct BlockSelector {
  int k;
  int capacity;
  Histogram histogram;
  BlockSlots<Word>& slots;  // with tallies[0] zeroed

  // No winner is below it. It is never 0, which stands for no entry.
  Entry<Word> bound = 1;
  // The best rank that this thread has seen.
  Word best = 0;
  // Whether the next source is expected to overflow the list. Ties and sorted rows do at every
  // level, and knowing it saves a walk.
  bool crowded = false;
  int tally = 0;

  __device__ __forceinline__ void set_bound(Word rank) { bound = make_entry<Word>(rank, 1); }

  // Lists the entries of `own`, which is `source` or a part of it, that reach the bound, and
  // returns how many. A bound that has to be raised then passes at most `limit` of the source's.
  // With `is_loose` it is raised in any case.
  template <class Source>
  __device__ __forceinline__ int choose(const Source& source, const Source& own, int limit,
                                        Entry<Word>* list, bool is_loose = false) {
    for (;; crowded = true) {
      if (crowded || is_loose) raise_bound(source, limit);
      const int count = collect(own, list);
      if (count <= capacity) return count;
    }
  }

 private:
  template <class Source>
  __device__ __forceinline__ int collect(const Source& source, Entry<Word>* list) {
    // Three counters take turns, so that none is cleared while a slow warp has yet to read it.
    int* const counter = &slots.tallies[tally];
    tally = tally == 2 ? 0 : tally + 1;
    if (threadIdx.x == 0) slots.tallies[tally] = 0;

    source.for_each([&](const auto& entries) {
      int own = 0;
      for (const Entry<Word> entry : entries) {
        own += entry >= bound;
        best = greater(best, major_of<Word>(entry));
      }
      if (!__any_sync(kAllLanes, own > 0)) return;
      const int first = warp_reserve(counter, own);
      if (first + own > capacity) return;
      Entry<Word>* next = list + first;
      for (const Entry<Word> entry : entries) {
        if (entry >= bound) *next++ = entry;
      }
    });
    __syncthreads();
    return *counter;
  }

  // Each walk finds the bin that holds the k-th entry, and the next looks only inside that bin.
  template <class Source>
  __device__ __forceinline__ void raise_bound(const Source& source, int limit) {
    histogram.clear();
    best = greater(best, source.edge_rank());
    const Word top_rank = greater(block_max(best, slots.words[0]), major_of<Word>(bound));
    Entry<Word> high = make_entry<Word>(top_rank, ~Word{0});
    for (int needed = k;;) {
      const BinScale<Word> scale(bound, high);
      source.for_each([&](const auto& entries) {
        for (const Entry<Word> entry : entries) {
          if (bound <= entry && entry <= high) atomicAdd(&histogram.counts[scale.bin(entry)], 1);
        }
      });
      __syncthreads();
      find_cut(needed);
      if (slots.cut_bin < 0) return;

      crowded |= slots.cut_bin >= scale.first_tie_bin || scale.spread_rank == major_of<Word>(bound);
      scale.range_of(slots.cut_bin, bound, high);
      if (slots.cut_through <= limit) return;
      needed -= slots.cut_before;
      limit -= slots.cut_before;
    }
  }

  // Publishes the bin in which the running total reaches `needed`, or -1, and clears the histogram.
  __device__ __forceinline__ void find_cut(int needed) {
    int edges[5];
    histogram.scan(slots.sums, edges);
    histogram.clear();
    if (threadIdx.x == blockDim.x - 1 && edges[4] < needed) slots.cut_bin = -1;
    if (edges[0] < needed && needed <= edges[4]) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (edges[i] < needed && needed <= edges[i + 1]) {
          slots.cut_bin = 4 * threadIdx.x + i;
          slots.cut_before = edges[i];
          slots.cut_through = edges[i + 1];
        }
      }
    }
    __syncthreads();
  }
};

}  // namespace selectops::cuda
