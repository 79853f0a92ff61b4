#include "core/compact_plan.h"

#include <limits>

#include "core/compact_tuning.h"
#include "core/tile_sizing.h"

namespace selectops {
namespace {

constexpr int64_t kWarp = 32;
constexpr int64_t kThreads = tuning::kTileThreads;

void plan_rows(const CompactProblem& problem, CompactPlan& plan) {
  plan.log_lanes =
      lesser(ceil_log2(ceil_div<int64_t>(problem.length, tuning::kRoundsInShortRows)), 5);
  plan.rounds = static_cast<int>(ceil_div(problem.length, int64_t{1} << plan.log_lanes));
  plan.blocks = ceil_div(problem.rows, kThreads >> plan.log_lanes);
}

void plan_counting(const CompactProblem& problem, const DeviceLimits& limits, CompactPlan& plan) {
  const int64_t fewest = ceil_div<int64_t>(plan.tiles_per_row, tuning::kMostChunks);
  const int64_t wanted = clamped<int64_t>(plan.blocks / limits.multiprocessors, 1, kWarp / 4);
  const int64_t chunk = lesser(greater(fewest, wanted), plan.tiles_per_row);
  plan.method = CompactPlan::Method::Counted;
  plan.tiles_per_warp = static_cast<int>(ceil_div(chunk, kWarp));
  plan.counting_warps = static_cast<int>(ceil_div<int64_t>(chunk, plan.tiles_per_warp));
  plan.chunks_per_row = static_cast<int>(
      ceil_div(plan.tiles_per_row, int64_t{plan.counting_warps} * plan.tiles_per_warp));
  plan.scratch_bytes = problem.rows * plan.chunks_per_row * CompactPlan::kChunkBytes +
                       plan.blocks * CompactPlan::kTileBytes;
}

void plan_tiles(const CompactProblem& problem, const DeviceLimits& limits, CompactPlan& plan) {
  const int64_t elements = problem.rows * problem.length;
  const int64_t share = elements / (limits.multiprocessors * tuning::kTilesPerMultiprocessor);
  // A partition gathers all of its keys again, and finds more of a shorter tile still cached.
  const bool rereads = problem.parts > 1 && problem.selector != Selector::Mask;
  const int64_t longest = kThreads * (rereads ? tuning::kRoundsInFlight : tuning::kMostRounds);
  // A whole row saves a launch, so it goes up to the longest tile.
  const int64_t wanted = problem.length <= longest
                             ? problem.length
                             : clamped(share, tuning::kShortestCompactTile, longest);
  const int64_t tile = greater<int64_t>(tile_for_records(wanted, problem.record_bytes), kThreads);
  plan.tiles_per_row = ceil_div(problem.length, tile);
  plan.rounds = static_cast<int>(ceil_div(problem.length, plan.tiles_per_row * kThreads));
  plan.tiles_per_row = ceil_div(problem.length, plan.rounds * kThreads);
  plan.blocks = problem.rows * plan.tiles_per_row;

  // A partition must know its parts' sizes first, and a mask is cheap to read twice.
  const bool reads_once = problem.parts == 1 && problem.selector != Selector::Mask &&
                          elements * problem.record_bytes >= tuning::kBytesBeforeLookBack;
  if (plan.tiles_per_row == 1) {
    plan.method = CompactPlan::Method::Row;
  } else if (reads_once) {
    plan.method = CompactPlan::Method::LookBack;
    plan.scratch_bytes = (plan.blocks + 1) * CompactPlan::kTileBytes;
  } else {
    plan_counting(problem, limits, plan);
  }
}

}  // namespace

CompactPlan plan_compact(const CompactProblem& problem, const DeviceLimits& limits) {
  CompactPlan plan;
  if (problem.length <= kWarp * tuning::kRoundsInFlight) {
    plan_rows(problem, plan);
  } else {
    plan_tiles(problem, limits, plan);
  }
  if (problem.selector == Selector::Mask) {
    const int64_t elements = lesser(plan.rounds * kThreads, problem.rows * problem.length);
    plan.slices = slices_per_tile(plan.blocks, elements * problem.record_bytes, limits);
  }
  return plan;
}

SegmentSortPlan plan_segment_sort(const SegmentSortProblem& problem, const DeviceLimits& limits) {
  const int width = info(problem.dtype).width;
  SegmentSortPlan plan;
  plan.windows = ceil_div<int64_t>(problem.length, tuning::sort_run(width));
  plan.passes = ceil_log2(plan.windows);
  // A block of a pass looks at a window per lane.
  plan.pass_blocks = clamped(limits.multiprocessors * tuning::kMergePassBlocksPerMultiprocessor,
                             ceil_div(plan.windows, kWarp), plan.windows);
  plan.position_width = problem.length - 1 <= std::numeric_limits<int32_t>::max() ? 4 : 8;

  const int64_t buffered = plan.passes == 0 ? 0 : problem.length;
  plan.positions_offset = (plan.windows + 1) * SegmentSortPlan::kWindowBytes;
  plan.keys_offset = round_up<int64_t>(plan.positions_offset + buffered * plan.position_width, 16);
  plan.scratch_bytes = plan.keys_offset + buffered * width;
  return plan;
}

}  // namespace selectops
