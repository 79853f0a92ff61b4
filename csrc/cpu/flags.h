// A block's elements are chosen by flags, a byte each, which become a list of slots with no branch.
#pragma once

#include <cstdint>

#include "cpu/block.h"
#include "cpu/ranked_row.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// Flags are read, and slots written, this many at a time. Arrays of either need that much slack.
inline constexpr int kFlagGroup = 8;

// How many of the flags have `bit` set.
int count_flagged(const uint8_t* flags, int count, int bit = 0);

// Lists those flags' places in rising order, and returns their number. Overwrites the slack.
int list_flagged(uint8_t* flags, int count, Slot* slots, int bit = 0);

// Flags with 1 the keys that start a run, and the others with 0. `ranks` are those from `begin` on.
template <class Bits>
SELECTOPS_VECTORIZED void flag_heads(const RankedRow<Bits>& row, int64_t begin, int count,
                                     const Rank<Bits>* __restrict ranks,
                                     uint8_t* __restrict flags) {
  if (count == 0) return;
  flags[0] = row.is_head(begin);
  for (int i = 1; i < count; ++i) flags[i] = ranks[i] != ranks[i - 1];
}

// The same for up to a block of keys that have not been ranked.
template <class Bits>
void flag_heads(const RankedRow<Bits>& row, int64_t begin, int count, uint8_t* flags) {
  Rank<Bits> ranks[tuning::kBlock];
  rank_run(row, begin, count, ranks);
  flag_heads(row, begin, count, ranks, flags);
}

}  // namespace selectops::cpu
