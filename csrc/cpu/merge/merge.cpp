// Cuts each row's results into parts, which the threads share, and each part into blocks.
//
// A part finds its start by merge path. A block finds its end the same way, but only among the keys
// that follow its start, so it has exactly as many inputs as results whether or not they are
// sorted.
#include "cpu/merge/merge.h"

#include <algorithm>

#include "core/merge_path.h"
#include "cpu/merge/block.h"
#include "cpu/merge/order.h"
#include "cpu/merge/tuning.h"
#include "cpu/merge/writer.h"

namespace selectops::cpu {
namespace {

template <class Bits>
class PartMerger {
 public:
  explicit PartMerger(const MergeProblem& problem)
      : problem_(problem),
        order_(problem.dtype, problem.goal()),
        keys_{problem.a, problem.b, static_cast<char*>(problem.keys), sizeof(Bits)} {}

  // Writes the results [begin, end) of `row`.
  void merge(int64_t row, int64_t begin, int64_t end) const {
    MergeBlock block;
    block.row = row;
    block.a_begin = count_from_a(block, begin);
    block.b_begin = begin - block.a_begin;
    while (block.out_begin() < end) {
      const int64_t count = std::min<int64_t>(tuning::kMergeBlock, end - block.out_begin());
      block.a_count = static_cast<int>(count_from_a(block, count));
      block.b_count = static_cast<int>(count - block.a_count);
      write(block);
      block.a_begin += block.a_count;
      block.b_begin += block.b_count;
    }
  }

 private:
  // How many of the `count` results from the start of `block` on come from `a`.
  int64_t count_from_a(const MergeBlock& block, int64_t count) const {
    const auto a_first = [&](int64_t i, int64_t j) {
      return order_.rank(load_key<Bits>(problem_.a.at(block.row, block.a_begin + i))) >=
             order_.rank(load_key<Bits>(problem_.b.at(block.row, block.b_begin + j)));
    };
    return merge_path(count, problem_.a_length - block.a_begin, problem_.b_length - block.b_begin,
                      a_first);
  }

  void write(const MergeBlock& block) const {
    Slot slots[tuning::kMergeBlock];
    const bool is_mixed = block.a_count > 0 && block.b_count > 0;
    if (is_mixed) order_block(problem_, order_, block, slots);

    const BlockWriter writer(problem_, block, is_mixed ? slots : nullptr);
    writer.write_records(keys_);
    if (problem_.index_width == sizeof(int32_t)) writer.write_indices<int32_t>();
    if (problem_.index_width == sizeof(int64_t)) writer.write_indices<int64_t>();
    for (int i = 0; i < problem_.payload_count; ++i) writer.write_records(problem_.payloads[i]);
  }

  const MergeProblem& problem_;
  KeyOrder<Bits> order_;
  Payload keys_;
};

// The results that make it worth waking a thread.
int64_t results_per_thread(const MergeProblem& problem) {
  int64_t bytes = tuning::kOrderingBytes + info(problem.dtype).width + problem.index_width;
  for (int i = 0; i < problem.payload_count; ++i) bytes += problem.payloads[i].record_bytes;
  return ceil_div(tuning::kMergeBytesPerThread, bytes);
}

}  // namespace

void merge(const MergeProblem& problem, int tile, const Threads& threads) {
  const int64_t length = problem.out_length;
  const int64_t per_thread = results_per_thread(problem);
  // Equal parts, none too short for a thread of its own unless the whole row is.
  const int64_t part_length =
      tile != 0 ? tile : ceil_div(length, std::max<int64_t>(length / per_thread, 1));
  const int64_t parts = ceil_div(length, part_length);
  const int64_t grain = ceil_div(per_thread, std::min(part_length, length));

  dispatch_width(problem.dtype, [&](auto zero) {
    const PartMerger<decltype(zero)> merger(problem);
    threads.parallel_for(problem.rows * parts, grain, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t begin = task % parts * part_length;
        merger.merge(task / parts, begin, std::min(begin + part_length, length));
      }
    });
  });
}

}  // namespace selectops::cpu
