// The k best of a stream of ranks, in a buffer of about 2k entries.
//
// Entries stay in the order offered, which is by rising position, so ties go to the earlier one.
// A full buffer is cut to its k best, and the cut becomes a threshold for later offers. At least k
// offers pass between two cuts, so the cost per offer is constant even when every one is accepted.
#pragma once

#include <cstdint>

#include "cpu/buffer.h"
#include "cpu/topk/cut.h"
#include "cpu/topk/plan.h"
#include "cpu/topk/tuning.h"

namespace selectops::cpu {

// Ranks and their positions, in parallel arrays that belong to someone else.
template <class Word>
struct Entries {
  Word* ranks = nullptr;
  int64_t* positions = nullptr;
  int64_t count = 0;
};

// Moves the k best to the front, in their order, and returns a rank that none of them is below.
// Needs 0 < k <= entries.count, and `scratch` as find_cut does.
template <class Word>
Word keep_best(Entries<Word>& entries, int64_t k, Word* scratch) {
  Word* const ranks = entries.ranks;
  int64_t* const positions = entries.positions;
  const Cut<Word> cut = find_cut(ranks, entries.count, k, scratch);
  int64_t ties = cut.ties;
  for (int64_t i = 0, kept = 0; kept < k; ++i) {
    const Word rank = ranks[i];
    const int64_t tied = int64_t{rank == cut.rank} & int64_t{ties > 0};
    ranks[kept] = rank;
    positions[kept] = positions[i];
    kept += int64_t{rank > cut.rank} | tied;
    ties -= tied;
  }
  entries.count = k;
  return cut.rank;
}

template <class Word>
class Shortlist {
 public:
  // Between two restarts it may be offered `most_offered` ranks.
  Shortlist(int64_t k, int64_t most_offered)
      : k_(k),
        capacity_(shortlist_capacity(k, most_offered)),
        ranks_(make_buffer<Word>(capacity_)),
        positions_(make_buffer<int64_t>(capacity_)),
        scratch_(make_buffer<Word>(capacity_ > tuning::kLongestBisection ? capacity_ : 0)),
        entries_{ranks_.get(), positions_.get(), 0} {}

  // Empties the list. Ranks below `floor` are known to lose.
  void restart(Word floor = 0) {
    entries_.count = 0;
    floor_ = floor;
  }

  // Offers up to kTile ranks, whose positions rise from `first` in steps of 1.
  void offer(const Word* ranks, int64_t count, int64_t first) {
    static_assert(tuning::kTile <= tuning::kShortlistSlack);
    if (entries_.count + count > capacity_) {
      // Whatever only ties with the cut comes too late. The greatest rank has no successor, and
      // its ties wait for the next cut.
      const Word cut = keep_best(entries_, k_, scratch_.get());
      floor_ = greater(floor_, greater<Word>(cut, cut + 1));
    }
    Word* const kept_ranks = entries_.ranks;
    int64_t* const kept_positions = entries_.positions;
    const Word floor = floor_;
    int64_t kept = entries_.count;
    for (int64_t i = 0; i < count; ++i) {
      const Word rank = ranks[i];
      kept_ranks[kept] = rank;
      kept_positions[kept] = first + i;
      kept += rank >= floor ? 1 : 0;
    }
    entries_.count = kept;
  }

  // The k best, or all when there are fewer, by rising position. Valid until the next restart.
  Entries<Word> finish() {
    if (entries_.count > k_) keep_best(entries_, k_, scratch_.get());
    return entries_;
  }

 private:
  int64_t k_;
  int64_t capacity_;
  Buffer<Word> ranks_;
  Buffer<int64_t> positions_;
  Buffer<Word> scratch_;
  Entries<Word> entries_;
  Word floor_ = 0;
};

}  // namespace selectops::cpu
