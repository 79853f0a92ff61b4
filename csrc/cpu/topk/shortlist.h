// The k best of a row that is offered in runs, in a buffer of about 2k entries.
//
// Entries stay in the order offered, which is by rising position, so ties go to the earlier one.
// Only keys above a bar are admitted. A full buffer is cut to its k best, and the cut raises the
// bar. At least k keys pass between two cuts, so the cost per key is constant even when all pass.
//
// "filter" sets the bar before it admits anything. It deals a run's keys into a few times k groups,
// and takes the maximum of each. At least k keys reach the k-th best of those, and on most data few
// more do. The same read notes the maxima of blocks, so only blocks with such a key are read again.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "cpu/buffer.h"
#include "cpu/simd/kernels.h"
#include "cpu/topk/cut.h"
#include "cpu/topk/plan.h"
#include "cpu/topk/tuning.h"

namespace selectops::cpu {

// What the shortlists of one thread share.
template <class Bits>
struct Selection {
  Selection(const TopkProblem& problem, const TopkPlan& plan)
      : order(problem.dtype, problem.goal),
        k(lesser(problem.k, problem.length)),
        capacity(shortlist_capacity(k, problem.length)),
        filters(plan.algorithm == TopkAlgorithm::Filter) {}

  const KeyKernels<Bits>& kernels = key_kernels<Bits>();
  LaneOrder<Bits> order;
  int64_t k;
  int64_t capacity;
  bool filters;
  Scratch maxima, groups, cut;
};

template <class Bits>
class Shortlist {
 public:
  using Word = Rank<Bits>;

  explicit Shortlist(Selection<Bits>& selection)
      : shared_(selection),
        ranks_(make_buffer<Word>(selection.capacity + kWidestVector)),
        positions_(make_buffer<int64_t>(selection.capacity)),
        entries_{ranks_.get(), positions_.get(), 0} {}

  // The positions of `count` adjacent keys rise from `first`, which is past all those offered.
  void offer(const Bits* keys, int64_t count, int64_t first) {
    if (count <= 0) return;
    Run<Bits> run{keys, count, first};
    if (shared_.filters && shared_.k == 1) return offer_best(run);
    if (entries_.count >= 2 * shared_.k) cut();

    int64_t at = 0;
    if (shared_.filters && count >= tuning::kGroupsPerWinner * shared_.k) {
      const Word bound = find_bound(run);
      if (bound > shared_.order.least) raise_bar(bound - 1);
      // Once k keys have reached the bound, a later one that only ties with it has lost.
      const int64_t limit = entries_.count + 2 * shared_.k;
      at = collect(run, at, lesser(limit, shared_.capacity));
      if (entries_.count == limit) raise_bar(bound);
    }
    while (at < count) {
      if (entries_.count == shared_.capacity) cut();
      at = collect(run, at, shared_.capacity);
    }
  }

  // Empties the list. What it returns includes the k best, by rising position, and is valid until
  // the next offer. Its ranks can be read for kWidestVector bytes past their end.
  Entries<Word> take() {
    bar_.reset();
    return {entries_.ranks, entries_.positions, std::exchange(entries_.count, 0)};
  }

 private:
  void raise_bar(Word bar) { bar_ = greater(bar_.value_or(0), bar); }

  void cut() { raise_bar(keep_best(entries_, shared_.k, shared_.cut)); }

  int64_t collect(const Run<Bits>& run, int64_t begin, int64_t limit) {
    return shared_.kernels.collect(run, shared_.order, begin, bar_, entries_, limit);
  }

  void offer_best(const Run<Bits>& run) {
    Bits key = 0;
    int64_t index = 0;
    shared_.kernels.best_of_rows({run.keys, 1, run.count, 0}, shared_.order, {&key, &index});
    const Word rank = shared_.order.rank(key);
    if (entries_.count > 0 && rank <= ranks_[0]) return;
    ranks_[0] = rank;
    positions_[0] = run.first_position + index;
    entries_.count = 1;
  }

  // A rank that at least k of the run's keys reach. Gives the run its summary.
  Word find_bound(Run<Bits>& run) {
    const int64_t k = shared_.k;
    const int64_t wanted = tuning::kGroupsPerWinner * k;
    run.block_bits = block_bits(run.count, k);
    run.maxima = shared_.maxima.template get<Bits>(
        summary_bytes(run.count, run.block_bits) / sizeof(Bits) + wanted + kWidestVector);
    Word* const ranks = shared_.groups.template get<Word>(wanted + 2 * kWidestVector);
    const int64_t groups = shared_.kernels.summarize(run, shared_.order, wanted, ranks);
    if (groups < k) return shared_.order.least;
    if (groups > tuning::kMostCountedGroups) return find_cut(ranks, groups, k, shared_.cut).rank;
    static_assert(tuning::kMostCountedGroups <= kLongestCounted<Word>);
    uint8_t order[tuning::kMostCountedGroups];
    rank_kernels<Word>().order_by_counting(ranks, static_cast<int>(groups), order);
    return ranks[order[k - 1]];
  }

  Selection<Bits>& shared_;
  Buffer<Word> ranks_;
  Buffer<int64_t> positions_;
  Entries<Word> entries_;
  std::optional<Word> bar_;
};

}  // namespace selectops::cpu
