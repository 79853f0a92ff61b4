#include "core/merge_plan.h"

#include "core/merge_tuning.h"
#include "core/tile_sizing.h"

namespace selectops {
namespace {

// The keys of a row that can reach its results.
int64_t keys_needed(const MergeProblem& problem) {
  return lesser(problem.a_length, problem.out_length) +
         lesser(problem.b_length, problem.out_length);
}

int choose_tile(const MergeProblem& problem, int64_t record_bytes, const DeviceLimits& limits) {
  const int64_t each = problem.rows * problem.out_length / limits.multiprocessors;
  const int64_t longest = 2 * keys_needed(problem) <= tuning::kLongestTileOfRows
                              ? tuning::kLongestTileOfRows
                              : tuning::longest_tile(info(problem.dtype).width);
  const int64_t for_card = greater(clamped(each, tuning::kShortestTile, tuning::kLongestSmallTile),
                                   lesser(each / tuning::kTilesPerMultiprocessor, longest));
  return tile_for_records(for_card, record_bytes);
}

void plan_whole_rows(const MergeProblem& problem, MergePlan& plan) {
  const auto needed = static_cast<int>(keys_needed(problem));
  const auto results = static_cast<int>(problem.out_length);
  plan.rows_per_block = plan.tile / needed;
  plan.staged = needed * plan.rows_per_block;
  plan.blocks = ceil_div<int64_t>(problem.rows, plan.rows_per_block);
  plan.items_per_thread = items_per_thread(results * plan.rows_per_block);
  plan.runs_per_row = ceil_div(results, plan.items_per_thread);
}

void plan_tiles(const MergeProblem& problem, const DeviceLimits& limits, MergePlan& plan) {
  plan.tiles_per_row = ceil_div<int64_t>(problem.out_length, plan.tile);
  plan.blocks = problem.rows * plan.tiles_per_row;
  if (plan.blocks >= limits.multiprocessors * tuning::kTilesBeforeCutLaunch) {
    plan.scratch_bytes = (plan.blocks + problem.rows) * MergePlan::kCutBytes;
  }
  // Keys are staged in whole batches, and whatever room that leaves shortens the search.
  plan.slack = (round_up(plan.tile + 1, kStagingBatch) - 1 - plan.tile) / 2;
  plan.staged = plan.tile + 2 * plan.slack;
  plan.items_per_thread = items_per_thread(plan.tile);
}

}  // namespace

MergePlan plan_merge(const MergeProblem& problem, const DeviceLimits& limits, int tile) {
  const int64_t record_bytes = total_record_bytes(problem.payloads, problem.payload_count);
  MergePlan plan;
  plan.tile = tile > 0 ? tile : choose_tile(problem, record_bytes, limits);
  if (keys_needed(problem) <= plan.tile) {
    plan_whole_rows(problem, plan);
  } else {
    plan_tiles(problem, limits, plan);
  }
  const int64_t results = lesser<int64_t>(plan.tile, problem.rows * problem.out_length);
  plan.slices = slices_per_tile(plan.blocks, results * record_bytes, limits);
  // A 16-bit source for each result, then the ranks.
  plan.shared_bytes = 2 * plan.tile + staging_bytes(plan.staged, info(problem.dtype).width);
  return plan;
}

}  // namespace selectops
