// The tuned numbers that merge, the set operations and compaction share on the CPU. They follow
// from the reasons given, and have not been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// The elements that are handled at a time. Their ranks, slots and keys stay in L1.
inline constexpr int kBlock = 2048;

// The bytes of output that make it worth waking a thread. Ordering a result costs about as much as
// writing kOrderingBytes more.
inline constexpr int64_t kBytesPerThread = 512 * 1024;
inline constexpr int64_t kOrderingBytes = 16;

// The least size that is sure to contain a whole huge page.
inline constexpr int64_t kHugePagesFromBytes = int64_t{4} << 20;

// A step of a merge waits for the one before, so this many stretches advance in turn.
inline constexpr int kChains = 4;

}  // namespace selectops::cpu::tuning
