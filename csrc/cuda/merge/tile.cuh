// A block's piece of a merge: where it lies in the two inputs, and the order of its keys.
#pragma once

#include "core/merge_path.h"
#include "cuda/tiles/search.cuh"
#include "cuda/tiles/staging.cuh"

namespace selectops::cuda {

// A row's results are those from number `skipped` on in the merge of its staged keys.
template <bool kWholeRows>
struct MergeTile : Staged<kWholeRows> {
  uint32_t skipped = 0;
  uint32_t results;  // in each row
};

// The tile of a row's results from `start` to `end`, whose merge paths are within `first` and
// `last`. It stages whatever may lie between them. The clamps only act on unsorted input.
template <class Bits>
__device__ __forceinline__ MergeTile<false> tile_between(const RowPair<Bits>& pair, int64_t start,
                                                         int64_t end, Bounds first, Bounds last) {
  MergeTile<false> tile;
  tile.first_row = pair.row;
  tile.results = end - start;
  tile.a_begin = first.low;
  tile.b_begin = start - first.high;
  tile.skipped = first.high - first.low;
  const int64_t a_left = pair.a_length - tile.a_begin;
  const int64_t b_left = pair.b_length - tile.b_begin;
  const int64_t staged =
      lesser(tile.skipped + tile.results + last.high - last.low, a_left + b_left);
  const CutRange<int64_t> possible(staged, a_left, b_left);
  tile.a_count = clamped(last.high - tile.a_begin, possible.low, possible.high);
  tile.b_count = staged - tile.a_count;
  return tile;
}

// Two warps search for the tile's ends. Holds a barrier.
template <class Bits>
__device__ __forceinline__ void search_ends(const RowPair<Bits>& pair, int64_t start, int64_t end,
                                            int slack, Bounds& first, Bounds& last) {
  __shared__ Bounds found[2];
  if (warp_id() < 2) {
    const Bounds cut = pair.merge_path(Team{5}, warp_id() == 0 ? start : end, slack);
    if (lane_id() == 0) found[warp_id()] = cut;
  }
  __syncthreads();
  first = found[0];
  last = found[1];
}

// Notes the sources of run number `run`, which is `items` results long, in one of the tile's rows.
// It reads the rank after a side's last, but does not use it.
template <class Bits, bool kWholeRows>
__device__ __forceinline__ void merge_run(const MergeTile<kWholeRows>& tile, uint32_t row,
                                          uint32_t run, uint32_t items, const Bits* ranks,
                                          uint16_t* sources) {
  if (run * items >= tile.results) return;
  const uint32_t count = lesser(items, tile.results - run * items);
  const uint32_t first = tile.skipped + run * items;
  const uint32_t begin = row * tile.per_row();
  const uint32_t a_end = begin + tile.a_count, b_end = a_end + tile.b_count;
  sources += row * tile.results + run * items;

  const uint32_t cut = merge_path(first, tile.a_count, tile.b_count, [&](uint32_t i, uint32_t j) {
    return ranks[begin + i] >= ranks[a_end + j];
  });
  uint32_t i = begin + cut, j = a_end + first - cut;
  Rank<Bits> a = ranks[i], b = ranks[j];
#pragma unroll 2
  for (uint32_t result = 0; result < count; ++result) {
    const bool takes_a = j >= b_end || (i < a_end && a >= b);
    const uint32_t source = takes_a ? i : j;
    const Rank<Bits> next = ranks[source + 1];
    sources[result] = static_cast<uint16_t>(source);
    if (takes_a) {
      a = next, ++i;
    } else {
      b = next, ++j;
    }
  }
}

}  // namespace selectops::cuda
