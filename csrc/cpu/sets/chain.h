// Walks a block key by key, with no branch on the data.
//
// The keys are ranked first, and each side ends in a rank of 0, below that of every key, so a step
// tests no bound. It only notes where it stood. Vectorised loops then find what each step took and
// whether that is kept. A step waits for the one before it, so several chains advance in turn.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/set_problem.h"
#include "cpu/block.h"
#include "cpu/flags.h"
#include "cpu/ranked_row.h"
#include "cpu/sets/tuning.h"
#include "cpu/sets/writer.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// False when a key has rank 0 itself. Narrow keys have room for their ranks to be raised by one.
template <class Bits>
SELECTOPS_VECTORIZED bool rank_above_zero(const RankedRow<Bits>& row, int64_t begin, int count,
                                          Rank<Bits>* ranks) {
  using Word = Rank<Bits>;
  constexpr Word kRaise = sizeof(Bits) < sizeof(Word) ? 1 : 0;
  Word zeros = 0;
  row.for_each(begin, count, [ranks, &zeros](int i, Word rank) {
    ranks[i] = rank + kRaise;
    zeros += rank + kRaise == 0;
  });
  ranks[count] = 0;
  return zeros == 0;
}

// Where a chain stood before each step, and after the last, as places among its ranks.
struct Trail {
  Slot a[tuning::kChainKeys + 1];
  Slot b[tuning::kChainKeys + 1];
};

// What each step took, as in Picks, and whether it is kept.
struct Takings {
  Slot slots[tuning::kChainKeys];
  Slot b_slots[tuning::kChainKeys];
  uint8_t kept[tuning::kChainKeys + kFlagGroup];
};

void read_trail(const Trail& trail, int steps, int a_count, SetOperation operation,
                Takings& takings);

// Keeps only the steps whose slot is flagged in `heads`.
void drop_copies(Takings& takings, int steps, const uint8_t* heads);

// Moves the takings that are kept to the front, where the result points.
Picks sift(Takings& takings, int steps, bool wants_b_slots);

template <class Bits, int Count>
class Chains {
 public:
  Chains(const RankedRow<Bits>& a, const RankedRow<Bits>& b) : a_(a), b_(b) {}

  // A block has up to kChainKeys keys. False when one of them has the last possible rank.
  bool load(int chain, const Block& block) {
    blocks_[chain] = block;
    return rank_above_zero(a_, block.a_begin, block.a_count, ranks_ + a_place(chain)) &&
           rank_above_zero(b_, block.b_begin, block.b_count, ranks_ + b_place(chain));
  }

  void walk() {
    std::array<uint64_t, Count> i, j;
    for (int chain = 0; chain < Count; ++chain) {
      i[chain] = a_place(chain);
      j[chain] = b_place(chain);
    }
    const auto keys_left = [&](int chain) {
      return static_cast<int64_t>(a_place(chain) + b_place(chain) + blocks_[chain].count() -
                                  i[chain] - j[chain]);
    };

    int64_t step = 0;
    while (Count > 1) {
      // A step takes two keys at most.
      int64_t safe = tuning::kChainKeys;
      for (int chain = 0; chain < Count; ++chain) safe = std::min(safe, (keys_left(chain) + 1) / 2);
      if (safe < tuning::kFewestJointSteps) break;
      for (const int64_t end = step + safe; step < end; ++step) {
        for (int chain = 0; chain < Count; ++chain) take(trails_[chain], step, i[chain], j[chain]);
      }
    }
    for (int chain = 0; chain < Count; ++chain) {
      int64_t own = step;
      while (keys_left(chain) > 0) take(trails_[chain], own++, i[chain], j[chain]);
      note(trails_[chain], own, i[chain], j[chain]);
      steps_[chain] = static_cast<int>(own);
    }
  }

  void write(int chain, const SetProblem& problem, SetWriter& writer) const {
    const Block& block = blocks_[chain];
    const int steps = steps_[chain];
    Takings takings;
    read_trail(trails_[chain], steps, block.a_count, problem.operation, takings);
    if (problem.unique) {
      uint8_t heads[tuning::kChainKeys];
      flag_heads(a_, block.a_begin, block.a_count, ranks_ + a_place(chain), heads);
      flag_heads(b_, block.b_begin, block.b_count, ranks_ + b_place(chain), heads + block.a_count);
      if (count_flagged(heads, block.count()) < block.count()) drop_copies(takings, steps, heads);
    }
    const int kept = count_flagged(takings.kept, steps);
    if (kept == steps || kept == 0 || !writer.writes()) {
      writer.append(block, {takings.slots, takings.b_slots, kept});
    } else {
      writer.append(block, sift(takings, steps, problem.index_width != 0));
    }
  }

 private:
  static constexpr int kRanksPerChain = tuning::kChainKeys + 2;
  static_assert(tuning::kChainKeys <= tuning::kBlock && Count * kRanksPerChain < kNoSlot);

  static int a_place(int chain) { return chain * kRanksPerChain; }
  int b_place(int chain) const { return a_place(chain) + blocks_[chain].a_count + 1; }

  static void note(Trail& trail, int64_t step, uint64_t i, uint64_t j) {
    trail.a[step] = static_cast<Slot>(i);
    trail.b[step] = static_cast<Slot>(j);
  }

  void take(Trail& trail, int64_t step, uint64_t& i, uint64_t& j) const {
    note(trail, step, i, j);
    const Rank<Bits> of_a = ranks_[i];
    const Rank<Bits> of_b = ranks_[j];
    i += of_a >= of_b;
    j += of_b >= of_a;
  }

  const RankedRow<Bits>& a_;
  const RankedRow<Bits>& b_;
  Block blocks_[Count];
  int steps_[Count];
  Rank<Bits> ranks_[Count * kRanksPerChain];
  Trail trails_[Count];
};

}  // namespace selectops::cpu
