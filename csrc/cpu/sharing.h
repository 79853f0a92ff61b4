// How threads share a batch of rows whose results have sizes that depend on the data.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/dtype.h"
#include "core/host_device.h"
#include "core/rows.h"
#include "cpu/threads.h"
#include "cpu/tuning.h"

namespace selectops::cpu {

// The elements that make it worth waking a thread, when each costs as much as writing `bytes`.
inline int64_t elements_per_thread(int64_t bytes) {
  return ceil_div(tuning::kBytesPerThread, bytes);
}

// The same for ordering the keys of a merge or a set operation, and writing all their results.
template <class Problem>
int64_t ordered_per_thread(const Problem& problem) {
  int64_t bytes = tuning::kOrderingBytes + info(problem.dtype).width + problem.index_width;
  for (int i = 0; i < problem.payload_count; ++i) bytes += problem.payloads[i].record_bytes;
  return elements_per_thread(bytes);
}

// Where the `index`-th of `count` nearly equal parts of `length` starts.
inline int64_t part_begin(int64_t length, int64_t count, int64_t index) {
  return length / count * index + std::min(index, length % count);
}

// A row that is split must be counted before it is written, so whole rows come first.
class RowSharing {
 public:
  RowSharing(const Threads& threads, int64_t rows, int64_t length, int64_t per_thread)
      : threads_(threads),
        rows_(rows),
        row_grain_(length < per_thread ? ceil_div(per_thread, length + 1) : 1),
        shares_(length < per_thread
                    ? 1
                    : std::max<int64_t>(std::min(threads.count / rows, length / per_thread), 1)) {}

  // The threads that work on each row.
  int64_t shares() const { return shares_; }

  // Calls function(first, last) on ranges of whole rows.
  template <class Function>
  void for_rows(const Function& function) const {
    threads_.parallel_for(rows_, row_grain_, function);
  }

  // Calls function(row, share) for every share of every row.
  template <class Function>
  void for_shares(const Function& function) const {
    threads_.for_each(rows_ * shares_,
                      [&](int64_t task) { function(task / shares_, task % shares_); });
  }

  // Calls pad(row, begin, end) on shares of what lies between each row's count and `capacity`.
  template <class Pad>
  void pad_rows(const int64_t* counts, int64_t capacity, const Pad& pad) const {
    for_shares([&](int64_t row, int64_t share) {
      const int64_t tail = capacity - counts[row];
      pad(row, counts[row] + part_begin(tail, shares_, share),
          counts[row] + part_begin(tail, shares_, share + 1));
    });
  }

 private:
  const Threads& threads_;
  int64_t rows_;
  int64_t row_grain_;
  int64_t shares_;
};

}  // namespace selectops::cpu
