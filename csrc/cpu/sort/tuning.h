// The tuned numbers of the CPU sort, which follow from the reasons given, and have not been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// Sorting an item costs about as much as writing this many bytes.
inline constexpr int64_t kSortingBytes = 64;

// Up to this many items are compared pair by pair, without vectors.
inline constexpr int kFewItems = 8;

// The most bits of a pass. Its counters, and a cache line per bucket, stay in L2.
inline constexpr int kWidestDigit = 11;

// More bytes of items than this are first split by one pass, so that the later passes stay in
// cache.
inline constexpr int64_t kCachedSortBytes = int64_t{1} << 20;

// The passes cover this many bits more than it takes to count the items, so that few are left tied.
// A float's exponent uses up most of them.
inline constexpr int kSpareSortBits = 9;

// Runs that the passes leave tied are looked for at this step. Shorter ones are left to insertion.
inline constexpr int kTiedRunStep = 8;

}  // namespace selectops::cpu::tuning
