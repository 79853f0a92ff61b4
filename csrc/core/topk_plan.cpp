// Chooses a top-k algorithm. topk_sizing.cpp then sizes its launches.

#include "core/topk_plan.h"

#include <sstream>

#include "core/topk_sizing.h"
#include "core/topk_table.h"
#include "core/topk_tuning.h"

namespace selectops {
namespace {

bool serves(TopkAlgorithm algorithm, const TopkProblem& problem, const DeviceLimits& limits) {
  return obstacle(algorithm, problem, limits) == nullptr;
}

// The table is fitted to contiguous rows of one length.
TopkAlgorithm choose_from_table(const TopkProblem& problem, const DeviceLimits& limits) {
  // No fit may send a long reduction, sampled or not, anywhere but to its one plain read.
  if (problem.k == 1 && problem.length > tuning::kWarpMaxLength) return TopkAlgorithm::Reduce;
  for (const TopkRule& rule : kTopkRules) {
    if (info(problem.dtype).width <= rule.width && problem.rows <= rule.rows &&
        problem.length <= rule.length && problem.k <= rule.k &&
        problem.length <= rule.elements / problem.rows && serves(rule.algorithm, problem, limits)) {
      return rule.algorithm;
    }
  }
  return TopkAlgorithm::Radix;
}

// Reduce, thread and split read strided rows coalesced. The others lean on the caches.
TopkAlgorithm choose_for_strided_rows(const TopkProblem& problem, const DeviceLimits& limits) {
  if (problem.k == 1) return TopkAlgorithm::Reduce;
  if (serves(TopkAlgorithm::Thread, problem, limits) &&
      (problem.length <= tuning::kThreadStridedLength ||
       problem.rows >= problem.k * tuning::kThreadRowsPerSlot * limits.multiprocessors)) {
    return TopkAlgorithm::Thread;
  }
  if (serves(TopkAlgorithm::Warp, problem, limits)) return TopkAlgorithm::Warp;
  if (problem.length / tuning::kSplitStridedRatio >= problem.k &&
      serves(TopkAlgorithm::Split, problem, limits)) {
    return TopkAlgorithm::Split;
  }
  return choose_from_table(problem, limits);
}

// The host knows only the total length of segments.
TopkAlgorithm choose_for_segments(const TopkProblem& problem, const DeviceLimits& limits) {
  if (problem.length <= tuning::kShortSegment || problem.rows <= tuning::kFewSegments) {
    const TopkAlgorithm as_rows = choose_from_table(problem, limits);
    if (size_plan(as_rows, problem, limits).scratch_bytes <= scratch_budget(problem))
      return as_rows;
  }
  return serves(TopkAlgorithm::Block, problem, limits) ? TopkAlgorithm::Block
                                                       : TopkAlgorithm::Radix;
}

TopkAlgorithm choose(const TopkProblem& problem, const DeviceLimits& limits) {
  if (problem.ragged == Extents::Offsets) return choose_for_segments(problem, limits);
  if (has_strided_rows(problem)) return choose_for_strided_rows(problem, limits);
  return choose_from_table(problem, limits);
}

}  // namespace

const char* obstacle(TopkAlgorithm algorithm, const TopkProblem& problem,
                     const DeviceLimits& limits) {
  static_assert(tuning::kThreadMaxK == 16 && tuning::kWarpCapacity == 128 &&
                    tuning::kWarpMaxLength == 1024 && tuning::kBlockMaxK == 8192,
                "the messages name these limits");
  if (algorithm == TopkAlgorithm::Radix) return nullptr;
  if (algorithm == TopkAlgorithm::Reduce) return problem.k > 1 ? "it needs k <= 1" : nullptr;
  if (problem.length > INT32_MAX) return "it needs rows shorter than 2^31";
  if (algorithm == TopkAlgorithm::Thread) {
    return problem.k > tuning::kThreadMaxK ? "it needs k <= 16" : nullptr;
  }
  if (algorithm == TopkAlgorithm::Warp) {
    if (problem.k > tuning::kWarpCapacity) return "it needs k <= 128";
    return problem.length > tuning::kWarpMaxLength ? "it needs rows of at most 1024" : nullptr;
  }
  if (problem.k > tuning::kBlockMaxK) return "it needs k <= 8192";
  if (problem.rows > INT32_MAX) return "it needs fewer than 2^31 rows";
  if (!lists_fit_on_chip(problem, limits)) return "k of these keys do not fit in shared memory";
  return nullptr;
}

TopkPlan plan_topk(const TopkProblem& problem, const DeviceLimits& limits,
                   std::optional<TopkAlgorithm> forced) {
  return size_plan(forced ? *forced : choose(problem, limits), problem, limits);
}

std::string describe(const TopkPlan& plan) {
  std::ostringstream text;
  text << kTopkAlgorithmNames[static_cast<int>(plan.algorithm)] << ':';
  switch (plan.algorithm) {
    case TopkAlgorithm::Reduce:
      if (plan.reduce.columns > 0) text << " columns=" << plan.reduce.columns;
      text << " team=" << (1 << plan.reduce.log_team) << " parts=" << plan.reduce.parts;
      break;
    case TopkAlgorithm::Thread:
      text << " slots=" << plan.thread.slots << " threads=" << plan.thread.threads;
      break;
    case TopkAlgorithm::Warp:
      text << " items=" << plan.warp.items << " capacity=" << plan.warp.capacity;
      break;
    case TopkAlgorithm::Split:
      text << " levels=" << plan.tree.levels;
      for (int i = 0; i < plan.tree.levels; ++i) {
        text << (i == 0 ? " groups=" : "x") << (1 << plan.tree.log_group[i]);
      }
      text << " shares=" << (1 << plan.tree.log_shares);
      [[fallthrough]];
    case TopkAlgorithm::Block:
      if (plan.block.holds_row) text << " holds_row=1";
      text << " threads=" << plan.block.threads << " top_length=" << plan.block.top_length
           << " capacity=" << plan.block.capacity << " shared_bytes=" << plan.block.shared_bytes;
      break;
    case TopkAlgorithm::Radix:
      text << " batch_rows=" << plan.radix.batch_rows << " chunks=" << plan.radix.chunks
           << " sort_spans=" << plan.radix.spans;
      break;
  }
  text << " scratch_bytes=" << plan.scratch_bytes;
  return text.str();
}

}  // namespace selectops
