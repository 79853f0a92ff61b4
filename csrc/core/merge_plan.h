// Sizes a CUDA merge: a pure host function from a problem and a card's limits.
#pragma once

#include <cstdint>

#include "core/device_limits.h"
#include "core/merge_problem.h"

namespace selectops {

// A block writes one tile of a row's results, or else several whole rows.
struct MergePlan {
  static constexpr int64_t kCutBytes = 16;

  int tile = 0;
  int64_t tiles_per_row = 0;  // 0 when blocks take whole rows
  int rows_per_block = 1;
  int slack = 0;   // the search for a tile's ends stops when they are known to within this
  int staged = 0;  // the most keys that a block loads
  int items_per_thread = 0;
  int runs_per_row = 0;  // of that many results, when blocks take whole rows
  int slices = 1;        // blocks that repeat a tile's merge, to share the moving of long records

  int64_t blocks = 0;
  int shared_bytes = 0;
  int64_t scratch_bytes = 0;  // for the ends of all tiles, when a first launch finds them
};

// `tile` is forced, or 0. Needs rows > 0 and out_length > 0.
MergePlan plan_merge(const MergeProblem& problem, const DeviceLimits& limits, int tile);

}  // namespace selectops
