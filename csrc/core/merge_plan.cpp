#include "core/merge_plan.h"

#include "core/merge_tuning.h"

namespace selectops {

MergePlan plan_merge(const MergeProblem& problem, const DeviceLimits& limits, int forced) {
  const int width = info(problem.dtype).width;
  int64_t record_bytes = 0, longest = 0;
  for (int i = 0; i < problem.payload_count; ++i) {
    record_bytes += problem.payloads[i].record_bytes;
    longest = greater(longest, problem.payloads[i].record_bytes);
  }
  const int64_t total = problem.rows * problem.out_length;
  const int64_t by_card =
      clamped<int64_t>(int64_t{1} << ceil_log2(total / (limits.multiprocessors * 8)), 256, 4096);
  const int64_t by_bytes =
      greater<int64_t>(int64_t{1} << ceil_log2(32768 / (record_bytes + 1)), 32);
  const int tile = forced > 0 ? forced : static_cast<int>(lesser(by_card, by_bytes));
  MergePlan plan;
  plan.tile = tile;
  const int threads = tuning::kMergeThreads;
  plan.threads = threads;
  const int64_t needed =
      lesser(problem.a_length, problem.out_length) + lesser(problem.b_length, problem.out_length);
  int results = tile;
  if (needed <= tile) {
    plan.rows_per_block = static_cast<int>(tile / needed);
    plan.staged = static_cast<int>(needed) * plan.rows_per_block;
    plan.blocks = ceil_div<int64_t>(problem.rows, plan.rows_per_block);
    results = static_cast<int>(problem.out_length) * plan.rows_per_block;
  } else {
    plan.tiles_per_row = ceil_div<int64_t>(problem.out_length, tile);
    plan.blocks = problem.rows * plan.tiles_per_row;
    const int slack = plan.blocks <= 2 * limits.multiprocessors ? 512 : 32;
    plan.slack = slack;
    plan.staged = tile + 2 * slack;
  }
  const int items = ceil_div(results, threads) | 1;
  plan.items_per_thread = items;
  if (plan.tiles_per_row == 0)
    plan.runs_per_row = ceil_div(static_cast<int>(problem.out_length), items);
  plan.slices = static_cast<int>(clamped<int64_t>(8 * limits.multiprocessors / plan.blocks, 1,
                                                  ceil_div<int64_t>(longest + 1, 2048)));
  plan.shared_bytes = round_up((plan.staged + 1) * width, 16) + 2 * tile;
  return plan;
}

}  // namespace selectops
