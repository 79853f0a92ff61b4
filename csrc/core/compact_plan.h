// Sizes a CUDA compaction or segmented sort: pure host functions of a problem and a card.
#pragma once

#include <cstdint>

#include "core/compact_problem.h"
#include "core/device_limits.h"

namespace selectops {

struct CompactPlan {
  static constexpr int64_t kChunkBytes = 16, kTileBytes = 8;

  // How a block learns where its results go.
  enum class Method : uint8_t {
    Rows,      // it has several whole rows, a team of lanes for each
    Row,       // it has one whole row
    Counted,   // a first kernel counts every tile
    LookBack,  // from the blocks before it
  };

  Method method = Method::Rows;
  int log_lanes = 5;
  int rounds = 0;  // elements per lane
  int slices = 1;  // blocks that repeat a tile's work, to share the moving of its records
  int64_t tiles_per_row = 1;
  int64_t blocks = 0;

  // Counted: a block counts a chunk, and each of its warps some neighbouring tiles.
  int chunks_per_row = 0;
  int counting_warps = 0;
  int tiles_per_warp = 0;

  int64_t scratch_bytes = 0;
};

// Needs rows > 0.
CompactPlan plan_compact(const CompactProblem& problem, const DeviceLimits& limits);

struct SegmentSortPlan {
  static constexpr int64_t kWindowBytes = 24;

  int64_t windows = 0;  // one for each run's length of the input
  int passes = 0;       // of merging, enough for a single segment
  int64_t pass_blocks = 0;
  int position_width = 4;  // bytes, between passes

  // Scratch holds the windows and one more, then positions and keys if there are passes.
  int64_t positions_offset = 0;
  int64_t keys_offset = 0;
  int64_t scratch_bytes = 0;
};

// Needs length > 0.
SegmentSortPlan plan_segment_sort(const SegmentSortProblem& problem, const DeviceLimits& limits);

}  // namespace selectops
