#include "core/merge_plan.h"

#include "core/merge_tuning.h"

namespace selectops {
namespace {

constexpr int kWarp = 32;
constexpr int kBatch = tuning::kMergeThreads * tuning::kMergeKeysInFlight;

// The keys of a row that can reach its results.
int64_t keys_needed(const MergeProblem& problem) {
  return lesser(problem.a_length, problem.out_length) +
         lesser(problem.b_length, problem.out_length);
}

int choose_tile(const MergeProblem& problem, const DeviceLimits& limits) {
  int64_t record_bytes = 1;
  for (int i = 0; i < problem.payload_count; ++i) record_bytes += problem.payloads[i].record_bytes;
  const int64_t each = problem.rows * problem.out_length / limits.multiprocessors;
  const int64_t longest = 2 * keys_needed(problem) <= tuning::kLongestTileOfRows
                              ? tuning::kLongestTileOfRows
                              : tuning::longest_tile(info(problem.dtype).width);
  const int64_t for_card = greater(clamped(each, tuning::kShortestTile, tuning::kLongestSmallTile),
                                   lesser(each / tuning::kMergeBlocksPerMultiprocessor, longest));
  return 1 << ceil_log2(clamped<int64_t>(tuning::kTileRecordBytes / record_bytes, kWarp, for_card));
}

// An odd count keeps the threads' runs in different banks of shared memory.
int items_for(int results) {
  return ceil_div(results, tuning::kMergeThreads) | 1;
}

void plan_whole_rows(const MergeProblem& problem, MergePlan& plan) {
  const auto needed = static_cast<int>(keys_needed(problem));
  const auto results = static_cast<int>(problem.out_length);
  plan.rows_per_block = plan.tile / needed;
  plan.staged = needed * plan.rows_per_block;
  plan.blocks = ceil_div<int64_t>(problem.rows, plan.rows_per_block);
  plan.items_per_thread = items_for(results * plan.rows_per_block);
  plan.runs_per_row = ceil_div(results, plan.items_per_thread);
}

void plan_tiles(const MergeProblem& problem, const DeviceLimits& limits, MergePlan& plan) {
  plan.tiles_per_row = ceil_div<int64_t>(problem.out_length, plan.tile);
  plan.blocks = problem.rows * plan.tiles_per_row;
  if (plan.blocks >= limits.multiprocessors * tuning::kTilesBeforeCutLaunch) {
    plan.scratch_bytes = (plan.blocks + problem.rows) * MergePlan::kCutBytes;
  }
  // Keys are staged in whole batches, and whatever room that leaves shortens the search.
  plan.slack = (round_up(plan.tile + 1, kBatch) - 1 - plan.tile) / 2;

  plan.staged = plan.tile + 2 * plan.slack;
  plan.items_per_thread = items_for(plan.tile);
}

}  // namespace

MergePlan plan_merge(const MergeProblem& problem, const DeviceLimits& limits, int tile) {
  MergePlan plan;
  plan.tile = tile > 0 ? tile : choose_tile(problem, limits);
  if (keys_needed(problem) <= plan.tile) {
    plan_whole_rows(problem, plan);
  } else {
    plan_tiles(problem, limits, plan);
  }

  int64_t longest_record = 1;
  for (int i = 0; i < problem.payload_count; ++i) {
    longest_record = greater(longest_record, problem.payloads[i].record_bytes);
  }
  const int64_t idle = limits.multiprocessors * tuning::kMergeBlocksPerMultiprocessor / plan.blocks;
  plan.slices =
      static_cast<int>(clamped<int64_t>(idle, 1, ceil_div(longest_record, tuning::kShortestSlice)));
  // A 16-bit source for each result, then the ranks, with one more to read past the last.
  plan.shared_bytes = 2 * plan.tile + round_up(plan.staged + 1, kBatch) * info(problem.dtype).width;
  return plan;
}

}  // namespace selectops
