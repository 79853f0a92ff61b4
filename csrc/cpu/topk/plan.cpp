#include "cpu/topk/plan.h"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "cpu/sharing.h"
#include "cpu/sort/tuning.h"

namespace selectops::cpu {
namespace {

// In the order of TopkWalk.
constexpr std::array<std::string_view, 7> kWalkNames = {
    "rows", "copied_rows", "short_rows", "sort", "best_of_rows", "best_of_columns", "best_of_copy"};

// The host does not read the offsets, so a segment is taken to be of average length.
int64_t typical_length(const TopkProblem& problem) {
  const int64_t sharers = problem.ragged == Extents::Offsets ? problem.rows : 1;
  return std::max<int64_t>(problem.length / sharers, 1);
}

TopkWalk choose_walk(const TopkProblem& problem, TopkAlgorithm algorithm) {
  const int64_t key_bytes = info(problem.dtype).width;
  const int64_t width = problem.batch.size[0];
  const bool keys_adjoin = problem.input_stride == 1 || problem.length <= 1;
  if (problem.ragged == Extents::None && algorithm == TopkAlgorithm::Filter && problem.k == 1) {
    const bool rows_adjoin = problem.batch.stride[0].input == 1;
    if (rows_adjoin && width * key_bytes >= kWidestVector) return TopkWalk::BestOfColumns;
    const bool is_short = problem.length < std::max(tuning::kShortRow, kWidestVector / key_bytes);
    if (is_short && width >= tuning::kFewestSideBySide) return TopkWalk::BestOfCopy;
    if (keys_adjoin) return TopkWalk::BestOfRows;
  }
  if (problem.ragged == Extents::None && algorithm == TopkAlgorithm::Select) {
    if (problem.length <= kLongestShortRow && width >= tuning::kFewestSideBySide) {
      return TopkWalk::ShortRows;
    }
    if (problem.sorted && sorts_all(problem.length, problem.k)) return TopkWalk::Sort;
  }
  return keys_adjoin ? TopkWalk::Rows : TopkWalk::CopiedRows;
}

// Parts shorter than this allows would take longer to merge than they save.
int64_t most_parts(int64_t length, int64_t k) {
  return std::min(length / k / tuning::kPartLengthPerWinner, length / tuning::kShortestPart);
}

int64_t copied_run(const TopkProblem& problem) {
  const int64_t k = std::min(problem.k, problem.length);
  const int64_t run = std::max(tuning::kShortestCopiedRun, k * tuning::kCopiedRunPerWinner);
  const int64_t most = tuning::kMostCopiedBytes / tuning::kCopiedGroupBytes;
  return std::min({run, most, problem.length});
}

// The most rows that advance together.
int64_t group_limit(const TopkProblem& problem, TopkWalk walk, int threads) {
  const int64_t key_bytes = info(problem.dtype).width;
  const int64_t share = ceil_div<int64_t>(problem.rows, threads);
  switch (walk) {
    case TopkWalk::BestOfRows:
      if (share < tuning::kGroupsPerThread) return 1;
      return ceil_div(share, ceil_div(share, tuning::kScannedRowGroup));
    case TopkWalk::BestOfColumns:
      static_assert(tuning::kNarrowestColumnBytes >= 2 * kWidestVector);  // a group may get half
      return std::clamp(share, tuning::kNarrowestColumnBytes / key_bytes, kMostColumns);
    case TopkWalk::BestOfCopy:
    case TopkWalk::ShortRows:
      return std::clamp(tuning::kShortGroupBytes / key_bytes / problem.length,
                        kWidestVector / key_bytes, tuning::kShortRowGroup);
    case TopkWalk::CopiedRows: {
      const bool interleaved = problem.ragged != Extents::Offsets &&
                               problem.batch.stride[0].input < problem.input_stride;
      const int64_t most = interleaved ? tuning::kCopiedGroupBytes / key_bytes : 1;
      return most_parts(problem.length, problem.k) >= threads ? most : std::min(most, share);
    }
    default:
      return 1;
  }
}

// In bytes read.
int64_t row_cost(const TopkProblem& problem, const TopkPlan& plan, int64_t length) {
  int64_t key_cost = info(problem.dtype).width;
  if (plan.walk == TopkWalk::CopiedRows || plan.walk == TopkWalk::BestOfCopy) {
    key_cost += tuning::kCopiedKeyBytes;
  }
  if (plan.walk == TopkWalk::ShortRows) return length * tuning::kCandidateBytes / 4;
  if (plan.algorithm == TopkAlgorithm::Select) key_cost += tuning::kCandidateBytes / 2;
  const int64_t winners_cost = problem.k > 1 ? (problem.k + 1) * 4 * tuning::kCandidateBytes : 0;
  return length * key_cost + winners_cost + tuning::kRowBytes;
}

int64_t scratch_bytes(const TopkProblem& problem, const TopkPlan& plan, int64_t workers) {
  const int64_t key_bytes = info(problem.dtype).width;
  const int64_t rank_bytes = std::max<int64_t>(key_bytes, 4);
  const int64_t entry_bytes = rank_bytes + int64_t{sizeof(int64_t)};
  const int64_t item_bytes = rank_bytes == 4 && problem.length <= UINT32_MAX ? 8 : 16;
  const int64_t k = std::min(problem.k, problem.length);
  if (plan.walk == TopkWalk::Sort) {
    return (plan.sorters > 1 ? 1 : workers) * 2 * problem.length * item_bytes;
  }

  int64_t shared = 0;
  if (plan.parts > 1 || plan.sorters > 1) {
    shared = problem.rows * (plan.parts * (k + 1) * (entry_bytes + rank_bytes) + kWidestVector);
  }
  int64_t own = 0;
  if (plan.walk == TopkWalk::BestOfCopy || plan.walk == TopkWalk::ShortRows) {
    own = (problem.length + 1) * copy_pitch(plan.columns, key_bytes) * (2 * key_bytes + 1);
  } else if (plan.walk == TopkWalk::Rows || plan.walk == TopkWalk::CopiedRows) {
    const int64_t entries = shortlist_capacity(k, problem.length) + kWidestVector;
    const int64_t lists = plan.run < problem.length ? plan.columns : 1;
    own = entries * (lists * entry_bytes + 2 * rank_bytes);
    if (problem.sorted) own += 2 * std::min(k + k / 4, problem.length) * item_bytes;
    if (plan.run > 0) {
      own += plan.columns * (copy_pitch(plan.run, key_bytes) * key_bytes + sizeof(RowSpan));
    }
    if (plan.algorithm == TopkAlgorithm::Filter && k > 1) {
      // A shorter row may have blocks of half the length.
      const int64_t run = plan.run > 0 ? plan.run : ceil_div(problem.length, plan.parts);
      own += 2 * summary_bytes(run, block_bits(run, k));
      own += (tuning::kGroupsPerWinner * k + 2 * kWidestVector) * (key_bytes + rank_bytes);
    }
  }
  return shared + workers * own;
}

}  // namespace

TopkProblem regrouped(const TopkProblem& problem) {
  TopkProblem result = problem;
  Batch& batch = result.batch;
  if (problem.ragged == Extents::None && problem.length <= kLongestShortRow &&
      batch.size[0] < tuning::kFewestSideBySide) {
    const auto widest = std::max_element(batch.size, batch.size + batch.dims) - batch.size;
    std::swap(batch.size[0], batch.size[widest]);
    std::swap(batch.stride[0], batch.stride[widest]);
  }
  return result;
}

TopkPlan plan_topk(const TopkProblem& given, int threads, std::optional<TopkAlgorithm> forced) {
  const TopkProblem problem = regrouped(given);
  const int64_t length = typical_length(problem);
  const int64_t k = std::min(problem.k, length);
  // Segments vary, and the filter steps aside for one that is too short.
  const bool is_short = problem.ragged == Extents::None && length <= kLongestShortRow &&
                        length * info(problem.dtype).width <= tuning::kLongestUnfilteredBytes;
  const bool suits_filter = problem.k == 1 || problem.ragged == Extents::Offsets ||
                            (!is_short && length / k >= tuning::kFilterLengthPerWinner);
  TopkPlan plan;
  plan.algorithm = forced.value_or(suits_filter ? TopkAlgorithm::Filter : TopkAlgorithm::Select);
  plan.walk = choose_walk(problem, plan.algorithm);
  if (plan.walk == TopkWalk::CopiedRows) plan.run = copied_run(problem);

  const int64_t width = problem.batch.size[0];
  plan.columns = ceil_div(width, ceil_div(width, group_limit(problem, plan.walk, threads)));
  const int64_t groups = problem.rows / width * ceil_div(width, plan.columns);
  const int64_t group_cost = plan.columns * row_cost(problem, plan, length);

  const bool takes_whole_rows = plan.walk == TopkWalk::Sort || plan.walk == TopkWalk::ShortRows;
  if (groups < threads * tuning::kGroupsPerThread && !takes_whole_rows) {
    const int64_t even = threads / std::gcd<int64_t>(groups, threads);
    const int64_t most = std::min(group_cost / tuning::kReadBytesPerThread, most_parts(length, k));
    plan.parts = std::clamp<int64_t>(most, 1, even);
  }
  if (problem.sorted && problem.ragged == Extents::None && 2 * problem.rows <= threads) {
    const int64_t sorters =
        std::min<int64_t>(k / elements_per_thread(tuning::kSortingBytes), threads);
    if (sorters >= 2 * problem.rows) plan.sorters = sorters;
  }
  const int64_t tasks = groups * plan.parts;
  const int64_t worthwhile = tasks / ceil_div(tuning::kReadBytesPerThread, group_cost / plan.parts);
  plan.grain = worthwhile >= threads ? 1 : ceil_div(tasks, std::max<int64_t>(worthwhile, 1));
  const int64_t workers = std::min<int64_t>(ceil_div(tasks, plan.grain), threads);
  plan.threads = std::max(workers, plan.sorters);
  const int64_t empty_cost = row_cost(problem, plan, 0);
  const int64_t key_cost = row_cost(problem, plan, 1) - empty_cost;
  plan.row_keys = std::max(empty_cost, tuning::kSegmentBytes) / key_cost;
  plan.scratch_bytes = scratch_bytes(problem, plan, workers);
  return plan;
}

std::string describe(const TopkPlan& plan) {
  std::ostringstream line;
  line << kTopkAlgorithmNames[static_cast<size_t>(plan.algorithm)]
       << ": walk=" << kWalkNames[static_cast<size_t>(plan.walk)];
  if (plan.columns > 1) line << " columns=" << plan.columns;
  if (plan.run > 0) line << " run=" << plan.run;
  if (plan.sorters > 1) line << " sorters=" << plan.sorters;
  line << " parts=" << plan.parts << " threads=" << plan.threads
       << " scratch_bytes=" << plan.scratch_bytes;
  return line.str();
}

}  // namespace selectops::cpu
