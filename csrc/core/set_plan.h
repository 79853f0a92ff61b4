// Sizes a CUDA set operation or membership test: pure host functions of a problem and a card.
#pragma once

#include <cstdint>

#include "core/device_limits.h"
#include "core/set_problem.h"

namespace selectops {

struct SetPlan {
  static constexpr int64_t kCutBytes = 16;

  enum class Method : uint8_t {
    Rows,    // a block takes a few whole rows
    Tiles,   // a block takes a tile of both inputs
    Probes,  // a block looks a tile of the short input up in the long one
  };

  Method method = Method::Rows;
  bool copies_spans = false;  // Tiles: inputs are contiguous, so spans of them can be copied
  bool a_is_short = true;     // Probes
  int log_lanes = 0;          // of the team that searches for a cut or for an element
  int tile = 0;

  int64_t tiles_per_row = 1;
  int rows_per_block = 1;
  int runs_per_row = 0;  // threads, when blocks take whole rows
  int items_per_thread = 0;
  int slots = 0;   // the most results of a block, rounded up to 8
  int slices = 1;  // blocks that repeat a tile's work, to share the moving of its records

  int64_t blocks = 0;
  int shared_bytes = 0;
  int64_t cuts = 0;        // scratch holds this many cuts,
  int64_t scan_words = 0;  // then this many words of look-back
  int64_t scratch_bytes = 0;
};

// Needs rows > 0.
SetPlan plan_set_operation(const SetProblem& problem, const DeviceLimits& limits);

struct IsinPlan {
  static constexpr int64_t scratch_bytes = 0;

  int table = 0;        // the most keys that a block samples; with 0, blocks run across rows
  int64_t spacing = 1;  // of the samples
  int elements_per_block = 0;
  int64_t blocks_per_row = 0;
  int64_t blocks = 0;
};

// Needs at least one element.
IsinPlan plan_isin(const IsinProblem& problem, const DeviceLimits& limits);

}  // namespace selectops
