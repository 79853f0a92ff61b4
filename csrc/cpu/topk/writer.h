// Puts a row's winners in their final order and writes them out.
//
// They arrive by rising position, so any stable sort by falling rank gives the order of ties too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/key_order.h"
#include "core/topk_problem.h"
#include "cpu/buffer.h"
#include "cpu/topk/cut.h"
#include "cpu/topk/shortlist.h"
#include "cpu/topk/tuning.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// An entry's slot is the number of entries that beat it.
template <class Word>
SELECTOPS_VECTORIZED void count_slots(const Word* ranks, Word count, Word* __restrict slots) {
  for (Word i = 0; i < count; ++i) {
    const Word rank = ranks[i];
    Word slot = 0;
    for (Word j = 0; j < count; ++j) {
      slot += Word{ranks[j] > rank} | (Word{ranks[j] == rank} & Word{j < i});
    }
    slots[i] = slot;
  }
}

// A radix sort on the distance from the best rank, least significant byte first. The result is in
// either `entries` or `spare`, which has the same count.
template <class Word>
Entries<Word> sort_by_rank(Entries<Word> entries, Entries<Word> spare) {
  constexpr int kDigitBits = 8;
  constexpr Word kDigits = Word{1} << kDigitBits;
  const Bounds<Word> bounds = bounds_of(entries.ranks, entries.count);
  const int bits = bit_length(bounds.high - bounds.low);
  for (int shift = 0; shift < bits; shift += kDigitBits) {
    const auto digit = [&](Word rank) { return ((bounds.high - rank) >> shift) % kDigits; };
    int64_t next_slot[kDigits] = {};
    for (int64_t i = 0; i < entries.count; ++i) ++next_slot[digit(entries.ranks[i])];
    if (next_slot[digit(entries.ranks[0])] == entries.count) continue;

    int64_t total = 0;
    for (int64_t& slot : next_slot) total += std::exchange(slot, total);
    for (int64_t i = 0; i < entries.count; ++i) {
      const int64_t slot = next_slot[digit(entries.ranks[i])]++;
      spare.ranks[slot] = entries.ranks[i];
      spare.positions[slot] = entries.positions[i];
    }
    std::swap(entries, spare);
  }
  return entries;
}

// Serves one thread.
template <class Bits>
class Writer {
 public:
  using Word = Rank<Bits>;

  explicit Writer(const TopkProblem& problem)
      : problem_(problem), order_(problem.dtype, problem.goal) {
    const int64_t most = std::min(problem.k, problem.length);
    if (problem.sorted && most > tuning::kLongestPairwiseSort) {
      spare_ranks_ = make_buffer<Word>(most);
      spare_positions_ = make_buffer<int64_t>(most);
    }
  }

  // May reorder `winners`.
  void write(const RowSpan& span, Entries<Word> winners) const {
    if (!problem_.sorted || winners.count <= 1) {
      write_in_order(span, winners);
    } else if (winners.count <= tuning::kLongestPairwiseSort) {
      write_by_counting(span, winners);
    } else {
      const Entries<Word> spare{spare_ranks_.get(), spare_positions_.get(), winners.count};
      write_in_order(span, sort_by_rank(winners, spare));
    }
    for (int64_t slot = winners.count; slot < problem_.k; ++slot) {
      problem_.write_padding(span, order_, slot);
    }
  }

 private:
  void write_in_order(const RowSpan& span, Entries<Word> winners) const {
    for (int64_t i = 0; i < winners.count; ++i) {
      problem_.write_winner(span, order_, i, winners.ranks[i], winners.positions[i]);
    }
  }

  void write_by_counting(const RowSpan& span, Entries<Word> winners) const {
    Word slots[tuning::kLongestPairwiseSort];
    count_slots(winners.ranks, static_cast<Word>(winners.count), slots);
    for (int64_t i = 0; i < winners.count; ++i) {
      problem_.write_winner(span, order_, static_cast<int64_t>(slots[i]), winners.ranks[i],
                            winners.positions[i]);
    }
  }

  const TopkProblem& problem_;
  KeyOrder<Bits> order_;
  Buffer<Word> spare_ranks_;
  Buffer<int64_t> spare_positions_;
};

}  // namespace selectops::cpu
