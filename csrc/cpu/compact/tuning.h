// The tuned numbers of compaction and segmented sort on the CPU. They follow from the reasons
// given, and have not been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// Selecting an element costs about as much as writing this many bytes more, and sorting it as much
// as writing kSortingBytes.
inline constexpr int64_t kSelectingBytes = 2;
inline constexpr int64_t kSortingBytes = 64;

// Up to this many bytes of ranks are sorted by comparing each with all the others, which
// vectorises.
inline constexpr int kCountedSortBytes = 256;

// After a radix pass, buckets of up to this many keys are left to an insertion sort.
inline constexpr int kLargestInsertedBucket = 16;

// The most bits of a radix pass. Its counters, and a cache line per bucket, stay in L2.
inline constexpr int kWidestDigit = 11;

}  // namespace selectops::cpu::tuning
