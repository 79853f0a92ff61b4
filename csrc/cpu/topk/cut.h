// Finds where the k best of an array of ranks end, in time linear in its length.
//
// Histograms over the ranks' own range narrow a long array to the bin that holds the k-th best, so
// shared leading bits cost nothing. Bisection by counting then finishes without a branch per rank.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/host_device.h"
#include "cpu/buffer.h"
#include "cpu/simd/kernels.h"
#include "cpu/topk/tuning.h"

namespace selectops::cpu {

// Needs 0 < k <= count.
template <class Word>
Cut<Word> find_cut(const Word* ranks, int64_t count, int64_t k, Scratch& scratch) {
  const RankKernels<Word>& kernels = rank_kernels<Word>();
  constexpr int kDigitBits = 10;
  Bounds<Word> bounds = kernels.bounds_of(ranks, count);
  while (count > tuning::kLongestBisection && bounds.low < bounds.high) {
    const Word low = bounds.low;
    const int shift = std::max(bit_length(bounds.high - low) - kDigitBits, 0);
    int64_t histogram[1 << kDigitBits] = {};
    for (int64_t i = 0; i < count; ++i) ++histogram[(ranks[i] - low) >> shift];

    Word bin = (bounds.high - low) >> shift;
    for (; histogram[bin] < k; --bin) k -= histogram[bin];

    // A later round asks for no more than the first, so it works in place.
    Word* const in_bin = scratch.get<Word>(histogram[bin] + 1);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      const Word rank = ranks[i];
      in_bin[kept] = rank;
      kept += (rank - low) >> shift == bin ? 1 : 0;
    }
    ranks = in_bin;
    count = kept;
    bounds = kernels.bounds_of(ranks, count);
  }
  return kernels.bisect(ranks, count, k, bounds);
}

// Moves the k best to the front, in their order, and returns a rank that none of them is below.
// Needs 0 < k <= entries.count.
template <class Word>
Word keep_best(Entries<Word>& entries, int64_t k, Scratch& scratch) {
  Word* const ranks = entries.ranks;
  int64_t* const positions = entries.positions;
  const Cut<Word> cut = find_cut(ranks, entries.count, k, scratch);
  int64_t kept = 0;
  const auto keep_if = [&](int64_t i, bool wins) {
    ranks[kept] = ranks[i];
    positions[kept] = positions[i];
    kept += wins ? 1 : 0;
  };
  int64_t i = 0;
  for (int64_t ties = cut.ties; ties > 0; ++i) {
    ties -= ranks[i] == cut.rank ? 1 : 0;
    keep_if(i, ranks[i] >= cut.rank);
  }
  for (; i < entries.count; ++i) keep_if(i, ranks[i] > cut.rank);
  entries.count = k;
  return cut.rank;
}

}  // namespace selectops::cpu
