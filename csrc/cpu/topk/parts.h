// Where threads that share a row leave the winners of their parts, and how those are merged.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/topk_problem.h"
#include "cpu/buffer.h"
#include "cpu/threads.h"
#include "cpu/topk/cut.h"
#include "cpu/topk/plan.h"
#include "cpu/topk/writer.h"

namespace selectops::cpu {

// Calls function(writer, row) for every row: with the threads across the rows, or within each sort.
template <class Bits, class Function>
void write_rows(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads,
                int64_t grain, const Function& function) {
  threads.parallel_for(problem.rows, plan.sorters > 1 ? problem.rows : grain,
                       [&](int64_t begin, int64_t end) {
                         Writer<Bits> writer(problem, threads, plan.sorters);
                         for (int64_t row = begin; row < end; ++row) function(writer, row);
                       });
}

template <class Bits>
class PartWinners {
 public:
  using Word = Rank<Bits>;

  PartWinners(const TopkProblem& problem, const TopkPlan& plan)
      : problem_(problem),
        plan_(plan),
        k_(std::min(problem.k, problem.length)),
        row_ranks_(plan.parts * k_ + kWidestVector / sizeof(Word)),
        ranks_(make_buffer<Word>(problem.rows * row_ranks_)),
        positions_(make_buffer<int64_t>(problem.rows * plan.parts * k_)),
        counts_(make_buffer<int64_t>(problem.rows * plan.parts)) {}

  // Threads may call this at once, for different parts.
  void store(int64_t row, int64_t part, Entries<Word> candidates, Scratch& scratch) {
    if (candidates.count > k_) keep_best(candidates, k_, scratch);
    const Entries<Word> all = of_row(row);
    std::copy_n(candidates.ranks, candidates.count, all.ranks + part * k_);
    std::copy_n(candidates.positions, candidates.count, all.positions + part * k_);
    counts_[row * plan_.parts + part] = candidates.count;
  }

  // Once every part of every row is stored.
  void write_all(const Threads& threads) {
    const int64_t grain = elements_per_thread(plan_.parts * problem_.k * tuning::kCandidateBytes);
    write_rows<Bits>(problem_, plan_, threads, grain, [&](Writer<Bits>& writer, int64_t row) {
      writer.write(problem_.locate(row), join(row));
    });
  }

 private:
  Entries<Word> of_row(int64_t row) const {
    return {ranks_.get() + row * row_ranks_, positions_.get() + row * plan_.parts * k_, 0};
  }

  // Closes the gaps that short parts leave. The parts are in order, so positions still rise.
  Entries<Word> join(int64_t row) {
    Entries<Word> joined = of_row(row);
    for (int64_t part = 0; part < plan_.parts; ++part) {
      const int64_t count = counts_[row * plan_.parts + part];
      if (joined.count < part * k_) {
        std::copy_n(joined.ranks + part * k_, count, joined.ranks + joined.count);
        std::copy_n(joined.positions + part * k_, count, joined.positions + joined.count);
      }
      joined.count += count;
    }
    return joined;
  }

  const TopkProblem& problem_;
  const TopkPlan& plan_;
  int64_t k_;
  int64_t row_ranks_;  // with the slack that a Writer reads
  Buffer<Word> ranks_;
  Buffer<int64_t> positions_;
  Buffer<int64_t> counts_;
};

}  // namespace selectops::cpu
