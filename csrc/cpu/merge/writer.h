// Writes the keys, indices and payloads of a merge. Keys move as any other record does.
#pragma once

#include <cstdint>

#include "core/merge_problem.h"
#include "cpu/block.h"
#include "cpu/records.h"

namespace selectops::cpu {

class MergeWriter {
 public:
  explicit MergeWriter(const MergeProblem& problem)
      : problem_(problem),
        keys_{problem.a, problem.b, static_cast<char*>(problem.keys), info(problem.dtype).width},
        indices_{problem.indices, problem.index_width} {}

  // A block that has keys from one side only.
  void write_run(const Block& block) const {
    const bool from_a = block.a_count > 0;
    const int64_t begin = from_a ? block.a_begin : block.b_begin;
    const int64_t first = first_result(block);
    for_each_payload(keys_, problem_, [&](const Payload& records) {
      const int64_t bytes = records.record_bytes;
      copy_records({from_a ? records.a : records.b, block.row, begin, bytes}, block.count(),
                   records.out + first * bytes);
    });
    indices_.write_rising(first, block.count(), from_a ? begin : problem_.a_length + begin);
  }

  // `slots` says where each result comes from.
  void write_mixed(const Block& block, const Slot* slots) const {
    const int64_t first = first_result(block);
    for_each_payload(keys_, problem_, [&](const Payload& records) {
      interleave_records(records, block, slots, block.count(),
                         records.out + first * records.record_bytes);
    });
    const int64_t a_count = block.a_count;
    const int64_t a_base = block.a_begin;
    const int64_t b_base = problem_.a_length + block.b_begin - a_count;
    indices_.write(first, block.count(), [=](int64_t i) {
      const int64_t slot = slots[i];
      return slot + (a_base ^ ((a_base ^ b_base) & -int64_t{slot >= a_count}));
    });
  }

 private:
  // Counted over all rows.
  int64_t first_result(const Block& block) const {
    return block.row * problem_.out_length + block.a_begin + block.b_begin;
  }

  const MergeProblem& problem_;
  Payload keys_;
  IndexOutput indices_;
};

}  // namespace selectops::cpu
