// Where threads that share a row leave the winners of their parts, and how those are merged.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/topk_problem.h"
#include "cpu/buffer.h"
#include "cpu/threads.h"
#include "cpu/topk/shortlist.h"
#include "cpu/topk/writer.h"

namespace selectops::cpu {

template <class Bits>
class PartWinners {
 public:
  using Word = Rank<Bits>;

  PartWinners(const TopkProblem& problem, int64_t parts)
      : problem_(problem),
        parts_(parts),
        ranks_(make_buffer<Word>(problem.rows * parts * problem.k)),
        positions_(make_buffer<int64_t>(problem.rows * parts * problem.k)),
        counts_(make_buffer<int64_t>(problem.rows * parts)) {}

  // Threads may call this at once, for different parts.
  void store(int64_t row, int64_t part, Entries<Word> winners) {
    const int64_t task = row * parts_ + part;
    std::copy_n(winners.ranks, winners.count, ranks_.get() + task * problem_.k);
    std::copy_n(winners.positions, winners.count, positions_.get() + task * problem_.k);
    counts_[task] = winners.count;
  }

  // Once every part of every row is stored.
  void write_all(const Threads& threads) {
    const int64_t row_entries = parts_ * problem_.k;
    const int64_t grain = ceil_div(tuning::kElementsPerThread, row_entries);
    threads.parallel_for(problem_.rows, grain, [&](int64_t begin, int64_t end) {
      const Writer<Bits> writer(problem_);
      const Buffer<Word> scratch = make_buffer<Word>(row_entries);
      for (int64_t row = begin; row < end; ++row) {
        Entries<Word> winners = join(row);
        if (winners.count > problem_.k) keep_best(winners, problem_.k, scratch.get());
        writer.write(problem_.locate(row), winners);
      }
    });
  }

 private:
  // Closes the gaps that short parts leave. The parts are in order, so positions still rise.
  Entries<Word> join(int64_t row) {
    const int64_t first = row * parts_ * problem_.k;
    Entries<Word> joined{ranks_.get() + first, positions_.get() + first, 0};
    for (int64_t part = 0; part < parts_; ++part) {
      for (int64_t i = 0; i < counts_[row * parts_ + part]; ++i, ++joined.count) {
        joined.ranks[joined.count] = joined.ranks[part * problem_.k + i];
        joined.positions[joined.count] = joined.positions[part * problem_.k + i];
      }
    }
    return joined;
  }

  const TopkProblem& problem_;
  int64_t parts_;
  Buffer<Word> ranks_;
  Buffer<int64_t> positions_;
  Buffer<int64_t> counts_;
};

}  // namespace selectops::cpu
