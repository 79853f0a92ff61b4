// The tuned numbers of CUDA compaction, partition and segmented sort.
//
// They were chosen on an H100 SXM. A comment names the cases that decided a number, in float32. A
// number with no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

// The elements that a lane classifies at once.
inline constexpr int kRoundsInFlight = 16;
// And in a whole tile: no more than a word has bits (2^28 by mask; 2^26 by threshold, 5% kept).
inline constexpr int kMostRounds = 32;
// Up to this many of a round's 32 flags on average, listing them one by one is the cheaper way.
inline constexpr int kFewFlagsPerRound = 8;
// Short rows get a lane for this many elements.
inline constexpr int kRoundsInShortRows = 8;
// 2^16 by mask.
inline constexpr int64_t kShortestCompactTile = 1024;
// A row's counts are summed in this many chunks at most, so that one warp adds them up at once.
inline constexpr int kMostChunks = 256;
// From this many bytes, keys are read once, with look-back, and not counted first (2^20 to 2^26).
inline constexpr int64_t kBytesBeforeLookBack = 4 << 20;

// A segmented sort starts from runs of this length, of which a block sorts up to two.
constexpr int sort_run(int width) {
  return width <= 4 ? 2048 : 1024;
}
inline constexpr int kSortItemsPerThread = 9;
inline constexpr int64_t kMergePassBlocksPerMultiprocessor = 5;

}  // namespace selectops::tuning
