// The tuned numbers of CUDA compaction, partition and segmented sort.
//
// They were chosen on an H100 SXM. A comment names the cases of `python -m benchmarks compact`
// that decided a number. A number with no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

// The elements that a lane classifies at once.
inline constexpr int kMostRounds = 16;
// Short rows get a lane for this many elements.
inline constexpr int kRoundsInShortRows = 8;
inline constexpr int64_t kShortestCompactTile = 512;
// A row's counts are summed in this many chunks at most, so that one warp adds them up at once.
inline constexpr int kMostChunks = 256;
// From this many bytes, keys are read once, with look-back, and not counted first.
inline constexpr int64_t kBytesBeforeLookBack = 16 << 20;

// A segmented sort starts from runs of this length, of which a block sorts up to two.
constexpr int sort_run(int width) {
  return width <= 4 ? 2048 : 1024;
}
inline constexpr int kSortItemsPerThread = 9;
inline constexpr int64_t kMergePassBlocksPerMultiprocessor = 5;

}  // namespace selectops::tuning
