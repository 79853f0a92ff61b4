// The tuned numbers of the CPU set operations. They follow from the reasons given, and have not
// been swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// The keys in each chain of a dense walk. Fewer would spend more on finding the cuts, and more
// would push the ranks out of L1.
inline constexpr int kChainKeys = 1024;

// Fewer keys than this are walked as one chain, and with no attempt to gallop.
inline constexpr int kShortestChainedWalk = 256;

// The chains advance together while each has at least this many steps left.
inline constexpr int kFewestJointSteps = 4;

// A gallop costs about as much as walking this many keys one by one. Galloping goes on while it is
// in credit. The credit starts high enough to outlast the short side's turn, and is capped so that
// one long run does not pay for many short ones.
inline constexpr int64_t kGallopCost = 32;
inline constexpr int64_t kFirstCredit = 2 * kGallopCost;
inline constexpr int64_t kMostCredit = 16 * kGallopCost;

// The binary searches that advance in turn, so that their cache misses overlap.
inline constexpr int kJointSearches = 32;

// A side's keys are sought in the other that way when it has this many times as many.
inline constexpr int64_t kSoughtRatio = 64;

// A group of them that spans fewer keys lies in a cluster, which is better walked.
inline constexpr int64_t kShortestSoughtGroup = kJointSearches * kSoughtRatio / 2;

// A step of a search costs about as much as writing this many bytes.
inline constexpr int64_t kSearchStepBytes = 8;

}  // namespace selectops::cpu::tuning
