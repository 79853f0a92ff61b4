// The CPU planner: a pure function from a problem and a thread count to a printable plan.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/topk_problem.h"
#include "cpu/simd/kernels.h"
#include "cpu/topk/tuning.h"

namespace selectops::cpu {

// Each serves every problem.
enum class TopkAlgorithm : uint8_t { Filter, Select };

// In the order of TopkAlgorithm.
inline constexpr std::array<std::string_view, 2> kTopkAlgorithmNames = {"filter", "select"};

// How the keys are read.
enum class TopkWalk : uint8_t {
  Rows,           // adjacent keys are offered to a shortlist
  CopiedRows,     // strided keys are made adjacent first
  ShortRows,      // "select" for many short rows, which are ordered side by side
  Sort,           // "select" when most keys win: each row is sorted whole
  BestOfRows,     // "filter" with k = 1 and equal lengths, for adjacent keys
  BestOfColumns,  // the same for adjacent rows, a vector lane to each
  BestOfCopy,     // the same for short rows, which are made adjacent first
};

struct TopkPlan {
  TopkAlgorithm algorithm = TopkAlgorithm::Select;
  TopkWalk walk = TopkWalk::Rows;
  int64_t columns = 1;   // the most neighbouring rows in a group
  int64_t run = 0;       // CopiedRows: the keys of a row that are copied at a time
  int64_t parts = 1;     // each group is cut into this many tasks
  int64_t grain = 1;     // the fewest tasks for a thread
  int64_t sorters = 1;   // the threads that share each sort
  int64_t row_keys = 0;  // a row by itself costs as much as this many more keys in it
  int64_t threads = 1;
  int64_t scratch_bytes = 0;  // an upper bound, over all threads
};

// Rows are grouped along the first batch dim. When they are short and it is narrow, this puts a
// wider one there, which changes only how the rows are numbered. A plan is for the result.
TopkProblem regrouped(const TopkProblem& problem);

// Needs rows > 0 and k > 0.
TopkPlan plan_topk(const TopkProblem& given, int threads, std::optional<TopkAlgorithm> forced);

// One line: the algorithm's name, a colon, then `name=value` pairs that end with scratch_bytes.
std::string describe(const TopkPlan& plan);

// The entries of a shortlist that keeps the best `k` of at most `offered`.
inline int64_t shortlist_capacity(int64_t k, int64_t offered) {
  return lesser(offered, k + greater(k, tuning::kShortlistSlack));
}

// The log2 of the keys in a block of "filter", or 0 for no blocks. It balances the length / block
// maxima to look through against the k * block keys that are read again.
inline int block_bits(int64_t length, int64_t k) {
  if (length < k * tuning::kBlockedLengthPerWinner) return 0;
  return greater((bit_length(length) - bit_length(k)) / 2 + 2, ceil_log2(kMaskKeys));
}

inline int64_t summary_bytes(int64_t length, int block_bits) {
  return block_bits > 0 ? (length >> block_bits) * kWidestVector : 0;
}

// Whether to sort all the candidates costs less than to cut them to k first.
inline bool sorts_all(int64_t candidates, int64_t k) {
  return candidates <= greater(k + k / 4, tuning::kFewCandidates);
}

// The keys from one copied line to the next. It is never a power of two, which the caches dislike.
inline int64_t copy_pitch(int64_t keys, int64_t key_bytes) {
  return (ceil_div<int64_t>(keys * key_bytes, kWidestVector) | 1) * kWidestVector / key_bytes;
}

}  // namespace selectops::cpu
