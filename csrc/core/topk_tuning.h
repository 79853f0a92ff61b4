// The tuned numbers of the CUDA top-k kernels. Which algorithm runs is in topk_table.h.
//
// They were chosen on an H100 SXM. A comment names the cases that decided a number, as rows x
// length in float32 unless it says otherwise; `python -m benchmarks compare --shape ... --k ...`
// times one. A number with no case beside it has not been swept.
#pragma once

#include <cstdint>

#include "core/host_device.h"

namespace selectops::tuning {

// The threads that a multiprocessor holds at the 64 registers that these kernels may use.
inline constexpr int kResidentThreads = 1024;

// ---- reduce, on contiguous rows

inline constexpr int kReduceThreads = 256;
// A thread loads this many vectors at a time, twice over; eight at once spill registers. A team has
// at most kReduceTeam threads unless rows are few (max of 16384 x 4095 in float32 and bfloat16, and
// of 1000 x 10000).
inline constexpr int kReduceVectorsInFlight = 4;
inline constexpr int kReduceTeam = 128;
// A row is cut into parts when a lone block, which reads 50 times slower than the card, would lose
// more than the second launch costs, in vectors read by the card (1 x 151936; 64 x 151936
// bfloat16).
inline constexpr int kLoneBlockSlowdown = 50;
inline constexpr int64_t kSecondLaunchVectors = 320'000;
inline constexpr int kPartsPerMultiprocessor = 32;  // 1 x 2^26, 10 x 1000000
// The threads for a part, by the vectors in the input (1 x 151936, 10 x 1000000, 1 x 2^26).
constexpr int part_team(int64_t vectors) {
  return vectors < (1 << 20) ? 128 : vectors < (1 << 23) ? 256 : 512;
}

// ---- reduce, thread and split, on strided rows

inline constexpr int kColumnThreads = 256;
inline constexpr int kColumnLoadsInFlight = 8;
// The columns that one thread reduces (float16 16 x 21 x 512 x 512, dim 1).
constexpr int packed_columns(int width) {
  return width < 4 ? 4 : 1;
}
inline constexpr int kLongestPackedPart = 1 << 16;
// Columns are cut into parts only to reach this many threads (32 x 512 x 4095, dim 1), and never
// when they are short.
inline constexpr int kColumnThreadsPerMultiprocessor = 1280;
inline constexpr int kLongestUncutColumn = 64;
inline constexpr int kShortestColumnPart = 16;

// ---- thread

inline constexpr int kThreadMaxK = 16;
// Strided rows go to threads when they are this short, or when each multiprocessor gets this many
// for each list slot (32 x 512 x 4095, k = 3 and 32 x 512 x 1024, k = 16, dim 1).
inline constexpr int kThreadStridedLength = 32;
inline constexpr int kThreadRowsPerSlot = 32;

// ---- warp

inline constexpr int kWarpRowsPerBlock = 4;
inline constexpr int kWarpCapacity = 128;
inline constexpr int kWarpMaxLength = 1024;
// Up to k plus this many survivors, rounded up to 32, are sorted as they are (20000 x 500, k = 32).
inline constexpr int kWarpSlack = 8;

// ---- block and split

inline constexpr int kBlockMaxK = 8192;
inline constexpr int kBlockVectorsInFlight = 8;
inline constexpr int kRereadVectorsInFlight = 4;
inline constexpr int kBinsPerThread = 4;

// A raised bound passes this many groups, and a list has room for the keys in them that reach it
// (4096 x 32768, k = 2048, where groups are a single vector).
constexpr int64_t group_limit(int64_t k) {
  return k + k / 4 + 16;
}
constexpr int64_t list_capacity(int64_t k) {
  return round_up<int64_t>(k + k / 2 + 48, 16);
}

// Up to this k, the k-th best of 32 maxima lets through fewer than 1.5 k.
inline constexpr int kTightBoundMaxK = 16;

// Rows are held in registers from this many vectors, by up to this many threads unless rows are few
// (16384 x 4095, k = 5; 16384 x 1024 and 2048 x 16384, k = 8). Few rows are spread over this many
// threads even when fewer could hold them (64 x 4096, k = 8).
inline constexpr int kHeldVectors = 8;
inline constexpr int kShortestHeldRow = 64;
inline constexpr int kHoldingThreads = 512;
inline constexpr int kSpreadHoldingThreads = 256;
SELECTOPS_HD constexpr int held_row_bytes(int width) {
  return 1536 + 32 * (16 / width + 1) * (width == 8 ? 16 : 8);
}

// With many rows, a thread streams 16 vectors, in blocks of up to 256, and sorts 4 winners
// (4096 x 32768 bfloat16, k = 512; 1024 x 2^20, k = 100; 20000 x 500, k = 256).
inline constexpr int kVectorsPerThread = 16;
inline constexpr int kStreamingThreads = 256;
inline constexpr int kWinnersPerThread = 4;

// Groups are narrowed to vectors first when their keys are more than this many per thread
// (1 x 128256, k = 50; 256 x 151936 bfloat16, k = 50).
inline constexpr int kRereadKeysPerThread = 8;

// The sort counts up to this many entries directly. It redraws its bins when one holds more than
// kUnevenBin (20000 x 500, k = 256), and gives up on them past kCrowdedBin.
inline constexpr int kSortByCounting = 96;
inline constexpr int kUnevenBin = 32;
inline constexpr int kCrowdedBin = 128;

// Segments go to a warp, a small block or a large one (2^24 keys in 65536 power-law segments,
// k = 8). Up to kFewSegments are planned as rows that may each be the whole input.
inline constexpr int kShortSegment = 256;
inline constexpr int kMediumSegment = 16384;
inline constexpr int kLongSegment = 1 << 17;  // the length that large blocks are sized for
inline constexpr int kLongSegmentThreads = 512;
inline constexpr int kFewSegments = 16;
// When this many are on average this short, each such takes a thread (2^24 keys in 2^20 segments).
inline constexpr int kManySegments = 16384;
inline constexpr int kTinySegment = 48;

// ---- split

inline constexpr int kMaximaThreads = 128;
inline constexpr int kMaximaVectorsInFlight = 4;
// A level of maxima longer than this gets another in scratch (1 x 2^22, k = 50; 1 x 2^27, k =
// 1024).
inline constexpr int64_t kLongestLastLevel = 16384;
// The last level is the top if it is no longer than this (10 x 1000000, k = 8 and 32). Otherwise
// the top has kTopPerWinner * k maxima, and at least kShortestTop (10 x 1000000, k = 256).
inline constexpr int64_t kLongestPlainTop = 8192;
inline constexpr int64_t kTopPerWinner = 4;
inline constexpr int64_t kShortestTop = 2048;
// Few rows are descended by at least this many threads each. Smaller blocks are slower even when
// their work is small (100 x 100000, k = 8), and larger ones only pay with more (1 x 128256, k =
// 50).
inline constexpr int kDescendingThreads = 512;
// Blocks share a row from this k and this many keys to reread (1 x 131072, k = 2048; 1 x 2^24,
// k = 4096). More shares gain little on random keys and lose on ties.
inline constexpr int kSharedMinK = 512;
inline constexpr int64_t kSharedMinKeys = 32768;
inline constexpr int kMaxShares = 16;
// Strided rows go to split when they hold this many keys per winner (4096 x 4096, k = 32, dim 0).
inline constexpr int kSplitStridedRatio = 32;

// ---- radix (1 x 2^24, k = 2^17)

inline constexpr int kRadixThreads = 256;
inline constexpr int kRadixDigitBits = 11;
inline constexpr int kRadixLoadsInFlight = 8;
// Rows are cut into this many waves of blocks in all, and each into at most one
// (38 x 1500000, k = 120000).
inline constexpr int kRadixWaves = 4;
// With fewer keys than this per winner, most tiles have one, so none are skipped
// (365 x 1500000 bfloat16, k = 80000).
inline constexpr int kKeysPerWinnerToSkip = 32;
inline constexpr int kShortestRadixChunk = 4096;
inline constexpr int kSortDigits = 256;
inline constexpr int kSortTile = 2048;

}  // namespace selectops::tuning
