// The tuned numbers of the CPU merge. They follow from the reasons given, and have not been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// The results that are ordered at a time. Their ranks, slots and keys stay in L1.
inline constexpr int kMergeBlock = 2048;

// A step of a merge waits for the one before, so this many stretches of a block advance in turn.
inline constexpr int kMergeChains = 4;

// In a shorter block, finding where the stretches start costs more than they save.
inline constexpr int kShortestChainedBlock = 64;

// The bytes of output that make it worth waking a thread. Ordering a result costs about as much as
// writing kOrderingBytes more.
inline constexpr int64_t kMergeBytesPerThread = 512 * 1024;
inline constexpr int64_t kOrderingBytes = 16;

}  // namespace selectops::cpu::tuning
