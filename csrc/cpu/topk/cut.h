// Finds where the k best of an array of ranks end, in time linear in its length.
//
// Histograms over the ranks' own range narrow a long array to the bin that holds the k-th best, so
// shared leading bits cost nothing. Bisection by counting then finishes without a branch per rank.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/host_device.h"
#include "cpu/topk/tuning.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// The winners are the ranks above `rank`, and the first `ties` that equal it.
template <class Word>
struct Cut {
  Word rank;
  int64_t ties;
};

template <class Word>
struct Bounds {
  Word low;
  Word high;
};

template <class Word>
SELECTOPS_VECTORIZED Bounds<Word> bounds_of(const Word* ranks, int64_t count) {
  Word low = ~Word{0};
  Word high = 0;
  for (int64_t i = 0; i < count; ++i) {
    low = lesser(low, ranks[i]);
    high = greater(high, ranks[i]);
  }
  return {low, high};
}

// Needs count <= kLongestBisection, so that a Word can do the counting.
template <class Word>
SELECTOPS_VECTORIZED Cut<Word> bisect(const Word* ranks, int64_t count, int64_t k,
                                      Bounds<Word> bounds) {
  auto [low, high] = bounds;
  int64_t above_high = 0;
  while (low < high) {
    const Word middle = low + (high - low) / 2;
    Word counted = 0;
    for (int64_t i = 0; i < count; ++i) counted += ranks[i] > middle ? 1 : 0;
    const auto above = static_cast<int64_t>(counted);
    if (above == k) return {middle, 0};
    const bool too_many = above > k;
    low = too_many ? middle + 1 : low;
    high = too_many ? high : middle;
    above_high = too_many ? above_high : above;
  }
  return {low, k - above_high};
}

// Needs 0 < k <= count. `scratch` has room for `count` ranks if count > kLongestBisection.
template <class Word>
Cut<Word> find_cut(const Word* ranks, int64_t count, int64_t k, Word* scratch) {
  constexpr int kDigitBits = 10;
  Bounds<Word> bounds = bounds_of(ranks, count);
  while (count > tuning::kLongestBisection && bounds.low < bounds.high) {
    const Word low = bounds.low;
    const int shift = std::max(bit_length(bounds.high - low) - kDigitBits, 0);
    int64_t histogram[1 << kDigitBits] = {};
    for (int64_t i = 0; i < count; ++i) ++histogram[(ranks[i] - low) >> shift];

    Word bin = (bounds.high - low) >> shift;
    for (; histogram[bin] < k; --bin) k -= histogram[bin];

    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      const Word rank = ranks[i];
      scratch[kept] = rank;
      kept += (rank - low) >> shift == bin ? 1 : 0;
    }
    ranks = scratch;
    count = kept;
    bounds = bounds_of(ranks, count);
  }
  return bisect(ranks, count, k, bounds);
}

}  // namespace selectops::cpu
