#include "cpu/topk/plan.h"

#include <algorithm>
#include <sstream>

#include "cpu/topk/tuning.h"

namespace selectops::cpu {
namespace {

// The host does not read the offsets, so a segment is taken to be of average length.
int64_t typical_length(const TopkProblem& problem) {
  const int64_t sharers = problem.ragged == Extents::Offsets ? problem.rows : 1;
  return std::max<int64_t>(problem.length / sharers, 1);
}

// Balances the length / block maxima to select among against the k * block elements read again.
int64_t block_length(int64_t length, int64_t k) {
  if (k == 1) return tuning::kBestBlock;
  const int64_t block = int64_t{2} << (bit_length(length / k) / 2);
  return std::clamp(block, tuning::kShortestBlock, tuning::kLongestBlock);
}

bool suits_columns(const TopkProblem& problem) {
  const int64_t row_stride = problem.batch.stride[0].input;
  const bool interleaved = row_stride > 0 && row_stride < problem.input_stride;
  return problem.ragged == Extents::None && problem.batch.size[0] >= tuning::kFewestColumns &&
         (interleaved || problem.length <= tuning::kLongestShortRow);
}

int64_t scratch_bytes(const TopkProblem& problem, const TopkPlan& plan) {
  const int64_t rank_bytes = std::max(info(problem.dtype).width, 4);
  const int64_t entry_bytes = rank_bytes + int64_t{sizeof(int64_t)};
  const int64_t k = std::min(problem.k, problem.length);
  const int64_t shared = plan.parts > 1 ? problem.rows * plan.parts * (k + 1) * entry_bytes : 0;
  if (plan.algorithm == TopkAlgorithm::Filter && problem.k == 1) return shared;

  int64_t entries = shortlist_capacity(k, problem.length);
  if (plan.block > 0) entries += shortlist_capacity(k, ceil_div(problem.length, plan.block));
  const int64_t sort_bytes = problem.sorted ? k * entry_bytes : 0;
  return shared + plan.threads * (entries * (entry_bytes + rank_bytes) + sort_bytes);
}

}  // namespace

int64_t shortlist_capacity(int64_t k, int64_t offered) {
  return std::min(offered, k + std::max(k, tuning::kShortlistSlack));
}

TopkPlan plan_topk(const TopkProblem& problem, int threads, std::optional<TopkAlgorithm> forced) {
  const int64_t length = typical_length(problem);
  const bool small_k = problem.k == 1 || length / problem.k >= tuning::kFilterLengthPerWinner;
  TopkPlan plan;
  plan.algorithm = forced.value_or(small_k ? TopkAlgorithm::Filter : TopkAlgorithm::Select);

  int64_t groups = problem.rows;  // of rows that are scanned together
  int64_t group_rows = 1;
  if (plan.algorithm == TopkAlgorithm::Filter) {
    if (problem.k == 1 && suits_columns(problem)) {
      const int64_t width = problem.batch.size[0];
      const int64_t across = ceil_div(width, tuning::kMostColumns);
      plan.columns = group_rows = ceil_div(width, across);
      groups = problem.rows / width * ceil_div(width, plan.columns);
    } else {
      plan.block = block_length(length, problem.k);
    }
  }

  const int64_t worthwhile_length = ceil_div(tuning::kElementsPerThread, group_rows);
  if (groups < threads) {
    const int64_t most_parts =
        std::min(length / worthwhile_length, length / problem.k / tuning::kPartLengthPerWinner);
    plan.parts = std::clamp<int64_t>(most_parts, 1, threads);
  }
  plan.grain = ceil_div(worthwhile_length, std::max(length / plan.parts, problem.k));
  plan.threads = std::clamp<int64_t>(ceil_div(groups * plan.parts, plan.grain), 1, threads);
  plan.scratch_bytes = scratch_bytes(problem, plan);
  return plan;
}

std::string describe(const TopkPlan& plan) {
  std::ostringstream line;
  line << kTopkAlgorithmNames[static_cast<size_t>(plan.algorithm)] << ':';
  if (plan.block > 0) line << " block=" << plan.block;
  if (plan.columns > 0) line << " columns=" << plan.columns;
  line << " parts=" << plan.parts << " threads=" << plan.threads
       << " scratch_bytes=" << plan.scratch_bytes;
  return line.str();
}

}  // namespace selectops::cpu
