#include "core/set_plan.h"

#include <algorithm>

#include "core/set_tuning.h"
#include "core/tile_sizing.h"

namespace selectops {
namespace {

constexpr int kThreads = tuning::kTileThreads;

// The widest teams that leave room on the card for all the searches.
int log_lanes_for(int64_t searches, const DeviceLimits& limits) {
  const int64_t room = limits.multiprocessors * tuning::kSearchThreadsPerMultiprocessor;
  // Two lanes would be no faster than one.
  return room / searches < 4 ? 0 : bit_length(lesser<int64_t>(room / searches, 32)) - 1;
}

bool is_contiguous(const SetProblem& problem) {
  const auto both = [](const RowInput& a, const RowInput& b, int64_t bytes) {
    return (a.data == nullptr || a.stride == bytes) && (b.data == nullptr || b.stride == bytes);
  };
  return both(problem.a, problem.b, info(problem.dtype).width) &&
         std::all_of(problem.payloads, problem.payloads + problem.payload_count,
                     [&](const Payload& p) { return both(p.a, p.b, p.record_bytes); });
}

// Whether every result comes from, or is paired with, a side much shorter than the other.
bool suits_probes(const SetProblem& problem) {
  return !problem.operation.keeps_only_b &&
         problem.capacity <= greater(problem.a_length, problem.b_length) / tuning::kProbeRatio;
}

void plan_rows(const SetProblem& problem, SetPlan& plan) {
  const auto total = static_cast<int>(greater<int64_t>(problem.a_length + problem.b_length, 1));
  const int longest_run = items_per_thread(plan.tile);
  plan.runs_per_row = ceil_div(total, longest_run);
  plan.items_per_thread = ceil_div(total, plan.runs_per_row) | 1;
  plan.rows_per_block = lesser(plan.tile / total, kThreads / plan.runs_per_row);
  plan.blocks = ceil_div<int64_t>(problem.rows, plan.rows_per_block);
  plan.slots = round_up(plan.rows_per_block * static_cast<int>(problem.capacity), 8);
}

void plan_tiles(const SetProblem& problem, const DeviceLimits& limits, SetPlan& plan) {
  plan.method = SetPlan::Method::Tiles;
  plan.tiles_per_row = ceil_div<int64_t>(problem.a_length + problem.b_length, plan.tile);
  plan.blocks = problem.rows * plan.tiles_per_row;
  plan.cuts = plan.blocks + problem.rows;
  plan.log_lanes = log_lanes_for(plan.cuts, limits);
  // A pair across its end makes a tile one longer.
  plan.items_per_thread = items_per_thread(plan.tile + 1);
  plan.slots = round_up(plan.tile + 1, 8);
}

void plan_probes(const SetProblem& problem, const DeviceLimits& limits, SetPlan& plan) {
  const int64_t elements = greater<int64_t>(problem.capacity, 1);
  plan.method = SetPlan::Method::Probes;
  plan.a_is_short = problem.a_length <= problem.b_length;
  // Short rows would leave lanes of their block idle.
  plan.log_lanes = greater(log_lanes_for(problem.rows * elements, limits),
                           lesser(ceil_log2(kThreads) - ceil_log2(elements), 5));
  plan.tile = kThreads >> plan.log_lanes;
  plan.tiles_per_row = ceil_div<int64_t>(elements, plan.tile);
  plan.blocks = problem.rows * plan.tiles_per_row;
}

}  // namespace

SetPlan plan_set_operation(const SetProblem& problem, const DeviceLimits& limits) {
  const int64_t total = problem.a_length + problem.b_length;
  const int64_t record_bytes = total_record_bytes(problem.payloads, problem.payload_count);
  const int64_t share =
      problem.rows * total / (limits.multiprocessors * tuning::kTilesPerMultiprocessor);
  // Whole rows save a launch and the look-back, so their tiles stretch to hold them.
  const bool is_short = total <= tuning::kLongestSetRow;
  const int64_t longest =
      is_short ? tuning::kLongestSetRow : tuning::longest_set_tile(info(problem.dtype).width);
  const int64_t wanted = greater(share, greater(is_short ? total : 0, tuning::kShortestSetTile));

  SetPlan plan;

  plan.tile = static_cast<int>(
      lesser<int64_t>(tile_for_records(lesser(wanted, longest), record_bytes), longest));
  if (total <= plan.tile) {
    plan_rows(problem, plan);
  } else if (suits_probes(problem)) {
    plan_probes(problem, limits, plan);
  } else {
    plan_tiles(problem, limits, plan);
  }

  const int64_t results = lesser<int64_t>(plan.tile, problem.rows * problem.capacity);
  plan.slices = slices_per_tile(plan.blocks, results * record_bytes, limits);
  plan.copies_spans = plan.slices == 1 && is_contiguous(problem);
  if (plan.tiles_per_row > 1) plan.scan_words = plan.slices * (plan.blocks + 1);
  plan.scratch_bytes = plan.cuts * SetPlan::kCutBytes + plan.scan_words * 8;
  if (plan.method != SetPlan::Method::Probes) {
    // A 16-bit source for each result, and a partner if there are indices. Then the ranks.
    plan.shared_bytes = plan.slots * (problem.index_width != 0 ? 4 : 2) +
                        staging_bytes(plan.tile + 1, info(problem.dtype).width);
  }
  return plan;
}

IsinPlan plan_isin(const IsinProblem& problem, const DeviceLimits& limits) {
  const int64_t elements = problem.rows * problem.element_length;
  IsinPlan plan;
  if (problem.element_length < tuning::kElementsBeforeTable) {
    plan.blocks = ceil_div<int64_t>(elements, kThreads);
    return plan;
  }
  const int64_t share = elements / (limits.multiprocessors * tuning::kIsinBlocksPerMultiprocessor);
  const int64_t each =
      round_up<int64_t>(clamped<int64_t>(share, 1, tuning::kMostElementsPerBlock), kThreads);
  plan.elements_per_block = static_cast<int>(lesser(each, problem.element_length));
  plan.blocks_per_row = ceil_div(problem.element_length, each);
  plan.blocks = problem.rows * plan.blocks_per_row;

  // A sample costs a sector of its own, so there is one per element, unless all keys are cheaper.
  const int64_t room = tuning::kTableBytes / info(problem.dtype).width;
  const bool takes_all = problem.key_length <= lesser<int64_t>(room, 8 * plan.elements_per_block);
  const int64_t table =
      takes_all ? problem.key_length : lesser<int64_t>(plan.elements_per_block, room);
  plan.table = static_cast<int>(greater<int64_t>(table, 2));
  plan.spacing = greater<int64_t>(ceil_div<int64_t>(problem.key_length - 1, plan.table - 1), 1);
  return plan;
}

}  // namespace selectops
