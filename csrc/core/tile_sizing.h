// The sizing that the CUDA planners of merge, the set operations and compaction share.
#pragma once

#include <cstdint>

#include "core/device_limits.h"
#include "core/rows.h"
#include "core/tile_tuning.h"

namespace selectops {

// Keys are staged in whole batches of this many.
inline constexpr int kStagingBatch = tuning::kTileThreads * tuning::kKeysInFlight;

// The shared memory for the ranks of `keys` keys, with one more to read past the last.
constexpr int staging_bytes(int keys, int width) {
  return round_up(keys + 1, kStagingBatch) * width;
}

// An odd count keeps the threads' runs in different banks of shared memory.
constexpr int items_per_thread(int items) {
  return ceil_div(items, tuning::kTileThreads) | 1;
}

inline int64_t total_record_bytes(const Payload* payloads, int count) {
  int64_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += payloads[i].record_bytes;
  return bytes;
}

// A power of two: `wanted` rounded up, or less when records are long.
inline int tile_for_records(int64_t wanted, int64_t record_bytes) {
  constexpr int64_t kShortest = 32;
  return 1 << ceil_log2(clamped(tuning::kTileRecordBytes / (record_bytes + 1), kShortest, wanted));
}

// How many blocks repeat each tile's work on the keys, in order to share the moving of its records.
inline int slices_per_tile(int64_t tiles, int64_t tile_bytes, const DeviceLimits& limits) {
  const int64_t room = limits.multiprocessors * tuning::kTilesPerMultiprocessor / tiles;
  return static_cast<int>(greater<int64_t>(lesser(room, tile_bytes / tuning::kShortestSlice), 1));
}

}  // namespace selectops
