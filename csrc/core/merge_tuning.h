// The tuned numbers of the CUDA merge kernel.
//
// They were chosen on an H100 SXM and an H200. A comment names the cases that decided a number, in
// float32 with indices unless it says otherwise; `python -m benchmarks merge --sweep-tiles` times
// the tiles. A number with no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

// Small merges get a block per multiprocessor, with tiles in this range (2^10 + 2^10 with records,
// 2^17 + 2^17).
inline constexpr int64_t kShortestTile = 128;
inline constexpr int64_t kLongestSmallTile = 1024;
// Larger ones have tiles up to this long (2^24 + 2^24 in float32 and float16; 2^18 rows of 8 + 8).
constexpr int64_t longest_tile(int width) {
  return width <= 4 ? 8192 : 4096;
}
inline constexpr int64_t kLongestTileOfRows = 2048;
// From this many tiles per multiprocessor, a first launch finds all their ends. It lies between
// 2^24 + 2^24, where blocks search at little cost, and 2^27 + 2^27, where the launch takes 1%.
inline constexpr int64_t kTilesBeforeCutLaunch = 128;

}  // namespace selectops::tuning
