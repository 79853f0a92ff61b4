// The tuned numbers that the CUDA kernels of merge, the set operations and compaction share.
//
// They were chosen on an H100 SXM. A comment names the merges that decided a number. A number with
// no case beside it has not been swept.
#pragma once

#include <cstdint>

namespace selectops::tuning {

inline constexpr int kTileThreads = 256;
// One more than a power of two, so that a tile and the keys around its ends fill whole batches.
inline constexpr int kKeysInFlight = 9;
inline constexpr int kPayloadWordsInFlight = 4;  // twice as many spill (2^22 + 2^22 of 33 bytes)

inline constexpr int kPayloadsPerLaunch = 32;

// Tiles shrink until there are this many blocks on each multiprocessor (2^20 + 2^20; 4096 rows of
// 128 + 128).
inline constexpr int64_t kTilesPerMultiprocessor = 4;
// A tile has about this many bytes of records at most (2^22 + 2^22 of 33 bytes; 2^12 + 2^12 of
// 4 KB).
inline constexpr int64_t kTileRecordBytes = 128 * 1024;
// When tiles are too few to fill the card, blocks share them in slices of at least this many bytes.
inline constexpr int64_t kShortestSlice = 64 * 1024;

}  // namespace selectops::tuning
