// The tuned numbers of the CUDA set operations and membership test.
//
// They were chosen on an H100 SXM. A comment names the cases of `python -m benchmarks sets` that
// decided a number. A number with no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

inline constexpr int64_t kShortestSetTile = 512;
inline constexpr int64_t kLongestSetTile = 4096;
constexpr int resident_set_blocks(int width, bool has_payloads) {
  return width < 8 && !has_payloads ? 5 : 4;
}
// Searches get as many lanes each as fit in this many threads per multiprocessor.
inline constexpr int64_t kSearchThreadsPerMultiprocessor = 1024;
// From this ratio of lengths, the short side is looked up in the long one.
inline constexpr int64_t kProbeRatio = 32;
// A block pads about this many bytes.
inline constexpr int64_t kPaddingBytesPerBlock = 64 * 1024;

// Rows with this many elements have their keys sampled into shared memory.
inline constexpr int64_t kElementsBeforeTable = 128;
inline constexpr int64_t kTableBytes = 24 * 1024;
inline constexpr int64_t kIsinBlocksPerMultiprocessor = 8;
inline constexpr int64_t kMostElementsPerBlock = 16384;
// A search interpolates this often before it halves.
inline constexpr int kInterpolations = 8;

}  // namespace selectops::tuning
