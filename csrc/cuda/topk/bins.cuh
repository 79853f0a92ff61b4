// A block's histogram over a range of entries, which both the selection and the sort rest on.
#pragma once

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/entry.cuh"

namespace selectops::cuda {

// The small shared variables of a block that selects and sorts entries.
template <class Word>
struct BlockSlots {
  Word words[2][kWarp];
  int sums[kWarp];
  int tallies[3];
  int cut_bin, cut_before, cut_through;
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

// Cuts the entries in [low, high] into bins, best first. Heavy ties tend to sit at the lowest rank,
// as in a masked row, so the last eighth of the bins cuts that rank alone, by position.
template <class Word>
struct BinScale {
  Entry<Word> low, high;
  Word spread_rank;  // the lowest in the ordinary bins
  int first_tie_bin;
  int shift, tie_shift;

  __device__ __forceinline__ BinScale(Entry<Word> least, Entry<Word> greatest)
      : low(least), high(greatest) {
    const int tie_bins = Histogram::bins() / 8;
    const int log_tie_bins = 31 - __clz(tie_bins);
    first_tie_bin = 7 * tie_bins;
    spread_rank = major_of<Word>(low) + (major_of<Word>(low) < major_of<Word>(high));
    const Entry<Word> range = high - spread_low();
    shift = greater(entry_bit_length(range) - log_tie_bins - 3, 0);
    if (static_cast<int>(range >> shift) >= first_tie_bin) ++shift;
    tie_shift = greater(entry_bit_length(Word{~minor_of<Word>(low)}) - log_tie_bins, 0);
  }

  __device__ __forceinline__ int bin(Entry<Word> entry) const {
    return major_of<Word>(entry) < spread_rank
               ? first_tie_bin + static_cast<int>(~minor_of<Word>(entry) >> tie_shift)
               : static_cast<int>((high - entry) >> shift);
  }

  // How far into its ordinary bin an entry lies, out of 65536.
  __device__ __forceinline__ uint32_t fraction(Entry<Word> entry) const {
    if (major_of<Word>(entry) < spread_rank || shift < 16) return 0;
    return static_cast<uint16_t>((high - entry) >> (shift - 16));
  }

  __device__ __forceinline__ void range_of(int bin, Entry<Word>& bottom, Entry<Word>& top) const {
    const bool is_tie = bin >= first_tie_bin;
    const Entry<Word> width = Entry<Word>{1} << (is_tie ? tie_shift : shift);
    const Entry<Word> floor = is_tie ? low : spread_low();
    top = is_tie ? spread_low() - 1 - (bin - first_tie_bin) * width : high - bin * width;
    bottom = top - floor < width ? floor : top - width + 1;
  }

 private:
  __device__ __forceinline__ Entry<Word> spread_low() const {
    return greater(low, make_entry<Word>(spread_rank, 0));
  }
};

}  // namespace selectops::cuda
