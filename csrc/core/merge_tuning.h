// The tuned numbers of the CUDA merge kernel.
//
// They were chosen on an H100 SXM and an H200. A comment names the cases that decided a number, in
// float32 with indices unless it says otherwise; `python -m benchmarks merge --sweep-tiles` times
// the tiles. A number with no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

inline constexpr int kMergeThreads = 256;
// One more than a power of two, so that a tile and the keys around its ends fill whole batches.
inline constexpr int kMergeKeysInFlight = 9;
inline constexpr int kPayloadWordsInFlight = 4;
inline constexpr int kPayloadsPerLaunch = 32;

// Small merges get a block per multiprocessor, with tiles in this range (2^10 + 2^10 with records,
// 2^17 + 2^17).
inline constexpr int64_t kShortestTile = 128;
inline constexpr int64_t kLongestSmallTile = 1024;
// Larger ones get this many blocks on each (2^20 + 2^20; 4096 rows of 128 + 128), up to a longest
// tile (2^24 + 2^24 in float32 and float16; 2^18 rows of 8 + 8).
inline constexpr int64_t kMergeBlocksPerMultiprocessor = 4;
constexpr int64_t longest_tile(int width) {
  return width <= 4 ? 8192 : 4096;
}
inline constexpr int64_t kLongestTileOfRows = 2048;
// A tile has about this many bytes of records at most (2^22 + 2^22 of 33 bytes; 2^12 + 2^12 of 4
// KB).
inline constexpr int64_t kTileRecordBytes = 128 * 1024;
// From this many tiles per multiprocessor, a first launch finds all their ends. It lies between
// 2^24 + 2^24, where blocks search at little cost, and 2^27 + 2^27, where the launch takes 1%.
inline constexpr int64_t kTilesBeforeCutLaunch = 128;
// Blocks share a long record in slices of at least this many bytes.
inline constexpr int64_t kShortestSlice = 2048;

}  // namespace selectops::tuning
