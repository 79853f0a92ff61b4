// The tuned numbers of the CUDA top-k kernels. Which algorithm runs is in topk_table.h.
#pragma once

#include <cstdint>

namespace selectops::tuning {

// reduce
inline constexpr int kReduceThreads = 256;
inline constexpr int kReduceVectorsInFlight = 4;
inline constexpr int kColumnThreads = 256;
inline constexpr int kColumnLoadsInFlight = 8;
constexpr int packed_columns(int width) {
  return width < 4 ? 4 : 1;
}
inline constexpr int kLongestPackedPart = 1 << 16;

inline constexpr int kThreadMaxK = 16;

inline constexpr int kWarpRowsPerBlock = 4;
inline constexpr int kWarpCapacity = 128;
inline constexpr int kWarpMaxLength = 1024;

inline constexpr int kBlockMaxK = 8192;
inline constexpr int kBlockVectorsInFlight = 8;
inline constexpr int kRereadVectorsInFlight = 4;
inline constexpr int kBinsPerThread = 4;
inline constexpr int kTightBoundMaxK = 16;
inline constexpr int kSortByCounting = 96;
inline constexpr int kUnevenBin = 32;
inline constexpr int kCrowdedBin = 128;

inline constexpr int kMaximaThreads = 128;
inline constexpr int kMaximaVectorsInFlight = 4;

inline constexpr int kRadixThreads = 256;
inline constexpr int kRadixDigitBits = 11;
inline constexpr int kRadixLoadsInFlight = 8;
inline constexpr int kSortDigits = 256;
inline constexpr int kSortTile = 2048;

}  // namespace selectops::tuning
