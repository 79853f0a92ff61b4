// Finds the slot that each result of a block comes from.
//
// The keys are ranked first, by a vectorised loop, which leaves a step of the merge one integer
// comparison and no branch. A step tests both ends, so unsorted keys give valid slots too.
#pragma once

#include <array>
#include <cstdint>

#include "core/key_order.h"
#include "core/merge_path.h"
#include "cpu/block.h"
#include "cpu/merge/tuning.h"
#include "cpu/ranked_row.h"

namespace selectops::cpu {

// `ranks` is indexed by slot, and can be read one past `count`.
template <int Chains, class Word>
void merge_ranks(const Word* ranks, int64_t a_count, int64_t count, Slot* slots) {
  // Before result r, with i taken from `a`, the next slot of `b` is a_count + r - i.
  const auto step = [=](int64_t& i, int64_t result) {
    const int64_t j = a_count + result - i;
    const int64_t from_a = (j >= count) | ((i < a_count) & (ranks[i] >= ranks[j]));
    slots[result] = static_cast<Slot>(j ^ ((i ^ j) & -from_a));
    i += from_a;
  };
  const auto a_first = [=](int64_t i, int64_t j) { return ranks[i] >= ranks[a_count + j]; };

  const int64_t stretch = count / Chains;
  std::array<int64_t, Chains> taken{};
  for (int chain = 1; chain < Chains; ++chain) {
    taken[chain] = merge_path(chain * stretch, a_count, count - a_count, a_first);
  }
  for (int64_t result = 0; result < stretch; ++result) {
    for (int chain = 0; chain < Chains; ++chain) step(taken[chain], chain * stretch + result);
  }
  for (int64_t result = Chains * stretch; result < count; ++result) step(taken.back(), result);
}

// Needs keys from both sides.
template <class Bits>
void order_block(const RankedRow<Bits>& a, const RankedRow<Bits>& b, const Block& block,
                 Slot* slots) {
  Rank<Bits> ranks[tuning::kBlock + 1];
  const int count = block.count();
  rank_run(a, block.a_begin, block.a_count, ranks);
  rank_run(b, block.b_begin, block.b_count, ranks + block.a_count);
  ranks[count] = 0;
  if (count < tuning::kShortestChainedBlock) {
    merge_ranks<1>(ranks, block.a_count, count, slots);
  } else {
    merge_ranks<tuning::kChains>(ranks, block.a_count, count, slots);
  }
}

}  // namespace selectops::cpu
