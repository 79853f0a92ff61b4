// The tuned numbers of the CUDA set operations and membership test.
//
// They were chosen on an H100 SXM. A comment names the cases that decided a number, by the keys of
// both sides together, in int32 with int64 values. A number with no case has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

// 2^16, uniform and with long runs.
inline constexpr int64_t kShortestSetTile = 1024;
// 2^24 and 2^28. With one more key, each nearly fills whole batches of staging.
constexpr int64_t longest_set_tile(int width) {
  return width <= 4 ? 6656 : 4096;
}
// Up to this many keys in a row, blocks take whole rows.
inline constexpr int64_t kLongestSetRow = 4096;
// As many as leave registers enough.
constexpr int resident_set_blocks(int width, bool has_payloads) {
  return width < 8 && !has_payloads ? 5 : 4;
}
// Searches get as many lanes each as fit in this many threads per multiprocessor (2^24, 2^28).
inline constexpr int64_t kSearchThreadsPerMultiprocessor = 1024;
// From this ratio of lengths, the short side is looked up in the long one (2^18 to 2^21 in 2^24).
inline constexpr int64_t kProbeRatio = 64;
// A block pads about this many bytes.
inline constexpr int64_t kPaddingBytesPerBlock = 64 * 1024;

// Rows with this many elements have their keys sampled into shared memory.
inline constexpr int64_t kElementsBeforeTable = 128;
inline constexpr int64_t kTableBytes = 24 * 1024;
inline constexpr int64_t kMostElementsPerBlock = 16384;
// The rest come from 2^20 elements in 2^24 keys: uniform int64, normal float32 and skewed int64.
inline constexpr int64_t kIsinBlocksPerMultiprocessor = 8;
// A search interpolates this often before it halves.
inline constexpr int kInterpolations = 8;
inline constexpr int64_t kFirstGuessMultiple = 128;

}  // namespace selectops::tuning
