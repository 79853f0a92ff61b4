// Cuts each row's results into parts, which the threads share, and each part into blocks.
//
// A part finds its start by merge path. A block finds its end the same way, but only among the keys
// that follow its start, so it has exactly as many inputs as results whether or not they are
// sorted.
#include "cpu/merge/merge.h"

#include <algorithm>

#include "core/merge_path.h"
#include "cpu/block.h"
#include "cpu/merge/order.h"
#include "cpu/merge/tuning.h"
#include "cpu/merge/writer.h"
#include "cpu/ranked_row.h"
#include "cpu/sharing.h"

namespace selectops::cpu {
namespace {

template <class Bits>
class RowMerger {
 public:
  RowMerger(const MergeProblem& problem, const Ranker<Bits>& ranker, int64_t row)
      : problem_(problem),
        row_(row),
        a_(problem.a, row, ranker),
        b_(problem.b, row, ranker),
        writer_(problem) {}

  // Writes the results [begin, end).
  void merge(int64_t begin, int64_t end) const {
    Block block;
    block.row = row_;
    block.a_begin = count_from_a(block, begin);
    block.b_begin = begin - block.a_begin;
    for (; begin < end; begin += block.count()) {
      const int64_t count = std::min<int64_t>(tuning::kBlock, end - begin);
      block.a_count = static_cast<int>(count_from_a(block, count));
      block.b_count = static_cast<int>(count - block.a_count);
      write(block);
      block.a_begin += block.a_count;
      block.b_begin += block.b_count;
    }
  }

 private:
  // How many of the `count` results from the start of `block` on come from `a`.
  int64_t count_from_a(const Block& block, int64_t count) const {
    const auto a_first = [&](int64_t i, int64_t j) {
      return a_[block.a_begin + i] >= b_[block.b_begin + j];
    };
    return merge_path(count, problem_.a_length - block.a_begin, problem_.b_length - block.b_begin,
                      a_first);
  }

  void write(const Block& block) const {
    if (std::min(block.a_count, block.b_count) * tuning::kMergeGallopRatio < block.count()) {
      write_runs(block);
    } else {
      Slot slots[tuning::kBlock];
      order_block(a_, b_, block, slots);
      writer_.write_mixed(block, slots);
    }
  }

  // Gallops from one side's run to the other's. Each run takes at least its first key.
  void write_runs(const Block& block) const {
    const int64_t a_end = block.a_begin + block.a_count;
    const int64_t b_end = block.b_begin + block.b_count;
    int64_t i = block.a_begin;
    int64_t j = block.b_begin;
    while (i < a_end || j < b_end) {
      Block run{row_, i, j};
      if (j == b_end) {
        i = a_end;
      } else if (i == a_end) {
        j = b_end;
      } else if (a_[i] >= b_[j]) {
        i = a_.skip_through(b_[j], i + 1, a_end);
      } else {
        j = b_.skip_before(a_[i], j + 1, b_end);
      }
      run.a_count = static_cast<int>(i - run.a_begin);
      run.b_count = static_cast<int>(j - run.b_begin);
      writer_.write_run(run);
    }
  }

  const MergeProblem& problem_;
  int64_t row_;
  RankedRow<Bits> a_, b_;
  MergeWriter writer_;
};

}  // namespace

void merge(const MergeProblem& problem, int tile, const Threads& threads) {
  const int64_t length = problem.out_length;
  const int64_t per_thread = ordered_per_thread(problem);
  // Equal parts, none too short for a thread of its own unless the whole row is.
  const int64_t part_length =
      tile != 0 ? tile : ceil_div(length, std::max<int64_t>(length / per_thread, 1));
  const int64_t parts = ceil_div(length, part_length);
  const int64_t grain = ceil_div(per_thread, std::min(part_length, length));

  dispatch_width(problem.dtype, [&](auto zero) {
    const Ranker<decltype(zero)> ranker(problem.dtype, problem.goal());
    threads.parallel_for(problem.rows * parts, grain, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t begin = task % parts * part_length;
        RowMerger(problem, ranker, task / parts)
            .merge(begin, std::min(begin + part_length, length));
      }
    });
  });
}

}  // namespace selectops::cpu
