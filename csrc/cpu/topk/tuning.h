// The tuned numbers of the CPU top-k kernels, checked with `python -m benchmarks cpu` and with rows
// of 2 to 10^6 keys, on an AMD EPYC with AVX2. Those for threads follow from one thread's times.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// "filter" is the default when a row has at least this many keys per winner, unless it is so short
// that "select" orders many side by side.
inline constexpr int64_t kFilterLengthPerWinner = 4;
inline constexpr int64_t kLongestUnfilteredBytes = 192;

// With this many groups per winner, about 1.4k keys of a random row reach the bound.
inline constexpr int64_t kGroupsPerWinner = 2;

// With fewer keys per winner, most blocks would be read again, so their maxima are not noted.
inline constexpr int64_t kBlockedLengthPerWinner = 256;

// The least room that a shortlist has beyond its k winners, and so the least work between cuts.
inline constexpr int64_t kShortlistSlack = 2048;

// Up to this many ranks, bisection by counting beats a histogram.
inline constexpr int64_t kLongestBisection = 1024;

// So few candidates are ordered by counting faster than they are cut.
inline constexpr int64_t kFewCandidates = 40;

// Up to this many groups, to order them all is faster than to find the k-th by bisection.
inline constexpr int64_t kMostCountedGroups = 64;

// Strided rows are copied in runs of at least this many keys, and this many per winner, in groups
// that are this many bytes wide. A group's copy stays in L2 unless k is large.
inline constexpr int64_t kShortestCopiedRun = 2048;
inline constexpr int64_t kCopiedRunPerWinner = 64;
inline constexpr int64_t kCopiedGroupBytes = 128;
inline constexpr int64_t kMostCopiedBytes = int64_t{4} << 20;

// For k = 1, rows of fewer keys than this, or of less than a vector, are scanned side by side.
inline constexpr int64_t kShortRow = 16;

// For k = 1, the most rows that one call of the vector loop takes. Their winners are still cached
// when they are written.
inline constexpr int64_t kScannedRowGroup = 64;

// For k = 1, adjacent rows are divided among the threads down to groups of this width.
inline constexpr int64_t kNarrowestColumnBytes = 256;

// Short rows go side by side when there are this many, in groups that stay in L1.
inline constexpr int64_t kFewestSideBySide = 16;
inline constexpr int64_t kShortGroupBytes = 8192;
inline constexpr int64_t kShortRowGroup = 256;

// What things cost, in bytes read: a row by itself, a strided key, and a key that passes the bar.
inline constexpr int64_t kRowBytes = 64;
inline constexpr int64_t kCopiedKeyBytes = 8;
inline constexpr int64_t kCandidateBytes = 128;

// The least that a segment costs when they are shared among threads: about 30 ns.
inline constexpr int64_t kSegmentBytes = 1024;

// The cost that makes it worth waking a thread: about 10 us.
inline constexpr int64_t kReadBytesPerThread = 256 * 1024;

// A row is shared among threads only when each part has this many keys per winner, and this many
// in all.
inline constexpr int64_t kPartLengthPerWinner = 32;
inline constexpr int64_t kShortestPart = 1024;

// With fewer groups of rows than this to a thread, they are cut into parts to even out the load.
inline constexpr int64_t kGroupsPerThread = 4;

}  // namespace selectops::cpu::tuning
