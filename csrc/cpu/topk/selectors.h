// The ways to find the k best in a range of one row. Each object serves one thread, and
// `winners(keys, range)` gives them by rising position, valid until its next call.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/key_order.h"
#include "core/topk_problem.h"
#include "cpu/topk/plan.h"
#include "cpu/topk/scan.h"
#include "cpu/topk/shortlist.h"
#include "cpu/topk/tuning.h"

namespace selectops::cpu {

template <class Bits>
void offer_keys(Shortlist<Rank<Bits>>& list, Keys<Bits> keys, Range range,
                const KeyOrder<Bits>& order) {
  Rank<Bits> ranks[tuning::kTile];
  for (int64_t first = range.begin; first < range.end; first += tuning::kTile) {
    const int64_t count = std::min(tuning::kTile, range.end - first);
    compute_ranks(keys.from(first), count, order, ranks);
    list.offer(ranks, count, first);
  }
}

// Calls visit(maxima, count, first_block) on the maxima of the range's blocks, a tile at a time.
template <class Bits, class Visit>
void for_block_maxima(Keys<Bits> keys, Range range, int64_t block, const KeyOrder<Bits>& order,
                      const Visit& visit) {
  Rank<Bits> maxima[tuning::kTile];
  const int64_t blocks = ceil_div(range.length(), block);
  for (int64_t first_block = 0; first_block < blocks; first_block += tuning::kTile) {
    const int64_t first = range.begin + first_block * block;
    const int64_t count = std::min(tuning::kTile * block, range.end - first);
    compute_block_maxima(keys.from(first), count, block, order, maxima);
    visit(maxima, std::min(tuning::kTile, blocks - first_block), first_block);
  }
}

// "select": every key is offered to a shortlist. The cost hardly depends on k.
template <class Bits>
class Select {
 public:
  Select(const TopkProblem& problem, const TopkPlan& /*plan*/)
      : order_(problem.dtype, problem.goal),
        list_(std::min(problem.k, problem.length), problem.length) {}

  Entries<Rank<Bits>> winners(Keys<Bits> keys, Range range) {
    list_.restart();
    offer_keys(list_, keys, range, order_);
    return list_.finish();
  }

 private:
  KeyOrder<Bits> order_;
  Shortlist<Rank<Bits>> list_;
};

// "filter": rank the blocks by (maximum, position). Every winner lies in one of the k best blocks,
// and is no worse than the least of their maxima. So the full read takes only maxima, and at most k
// blocks are read again, whatever the data.
template <class Bits>
class Filter {
 public:
  using Word = Rank<Bits>;

  Filter(const TopkProblem& problem, const TopkPlan& plan)
      : order_(problem.dtype, problem.goal),
        k_(std::min(problem.k, problem.length)),
        block_(plan.block),
        blocks_(k_, ceil_div(problem.length, block_)),
        list_(k_, problem.length) {}

  Entries<Word> winners(Keys<Bits> keys, Range range) {
    blocks_.restart();
    for_block_maxima(keys, range, block_, order_,
                     [&](const Word* maxima, int64_t count, int64_t first_block) {
                       blocks_.offer(maxima, count, first_block);
                     });
    const Entries<Word> best = blocks_.finish();

    list_.restart(best.count == k_ ? bounds_of(best.ranks, best.count).low : 0);
    for (int64_t i = 0; i < best.count; ++i) {
      const int64_t first = range.begin + best.positions[i] * block_;
      offer_keys(list_, keys, {first, std::min(first + block_, range.end)}, order_);
    }
    return list_.finish();
  }

 private:
  KeyOrder<Bits> order_;
  int64_t k_;
  int64_t block_;
  Shortlist<Word> blocks_;
  Shortlist<Word> list_;
};

// "filter" for k = 1, where the shortlists shrink to a running best.
template <class Bits>
class Best {
 public:
  using Word = Rank<Bits>;

  Best(const TopkProblem& problem, const TopkPlan& /*plan*/)
      : order_(problem.dtype, problem.goal) {}

  Entries<Word> winners(Keys<Bits> keys, Range range) {
    if (range.length() == 0) return {};
    if (range.length() > tuning::kBestBlock) range = best_block(keys, range);
    const Winner winner = first_best(keys.from(range.begin), range.length(), order_);
    rank_ = winner.rank;
    position_ = range.begin + winner.position;
    return {&rank_, &position_, 1};
  }

 private:
  struct Winner {
    Word rank;
    int64_t position;
  };

  // Needs 0 < count <= kBestBlock.
  SELECTOPS_VECTORIZED static Winner first_best(Keys<Bits> keys, int64_t count,
                                                KeyOrder<Bits> order) {
    Word ranks[tuning::kBestBlock];
    Word best = 0;
    for (int64_t i = 0; i < count; ++i) {
      ranks[i] = order.rank(keys[i]);
      best = greater(best, ranks[i]);
    }
    const auto end = static_cast<Word>(count);
    Word first = end;
    for (Word i = 0; i < end; ++i) first = lesser(first, i | (Word{0} - Word{ranks[i] != best}));
    return {best, static_cast<int64_t>(first)};
  }

  Range best_block(Keys<Bits> keys, Range range) const {
    Word best = 0;
    int64_t block = 0;
    for_block_maxima(keys, range, tuning::kBestBlock, order_,
                     [&](const Word* maxima, int64_t count, int64_t first_block) {
                       for (int64_t i = 0; i < count; ++i) {
                         block = maxima[i] > best ? first_block + i : block;
                         best = greater(best, maxima[i]);
                       }
                     });
    const int64_t first = range.begin + block * tuning::kBestBlock;
    return {first, std::min(first + tuning::kBestBlock, range.end)};
  }

  KeyOrder<Bits> order_;
  Word rank_ = 0;
  int64_t position_ = 0;
};

}  // namespace selectops::cpu
