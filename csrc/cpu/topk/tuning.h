// The tuned numbers of the CPU top-k kernels. kFilterLengthPerWinner is where the two
// algorithms cross on float32 rows of 64 to 2^20 elements, on an AMD EPYC with AVX2. The others
// follow from the reasons given, and have not been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// "filter" is the default when a row has at least this many elements per winner.
inline constexpr int64_t kFilterLengthPerWinner = 24;

// Limits on the block whose maximum "filter" takes. Short blocks waste the vector lanes.
inline constexpr int64_t kShortestBlock = 16;
inline constexpr int64_t kLongestBlock = 256;

// For k = 1 only one block is read again, so it can be longer.
inline constexpr int64_t kBestBlock = 256;

// Ranks are computed this many at a time, on the stack.
inline constexpr int64_t kTile = 512;

// The least room that a shortlist has beyond its k winners, and so the least work between cuts.
inline constexpr int64_t kShortlistSlack = 8192;

// Up to this many ranks, bisection by counting beats a histogram.
inline constexpr int64_t kLongestBisection = 1024;

// Up to this many winners, comparing all pairs beats a radix sort.
inline constexpr int64_t kLongestPairwiseSort = 96;

// Neighbouring rows that are scanned side by side: fewer do not fill a vector, and more leave L1.
inline constexpr int64_t kFewestColumns = 4;
inline constexpr int64_t kMostColumns = 1024;

// Rows up to this long do not fill a vector, so they are scanned side by side in any layout.
inline constexpr int64_t kLongestShortRow = 12;

// The elements that make it worth waking a thread.
inline constexpr int64_t kElementsPerThread = 32768;

// A row is shared among threads only when each part has this many elements per winner.
inline constexpr int64_t kPartLengthPerWinner = 16;

}  // namespace selectops::cpu::tuning
